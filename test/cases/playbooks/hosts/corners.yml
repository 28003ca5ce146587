- hosts: web
  gather_facts: false
  ignore_errors: true
  tasks:
    - name: files
      check_mode: false
      copy: {dest: "{{ item.key }}", content: "{{ item.value }}", mode: "0755"}
      register: files
      loop_control: {label: "{{ item.key }}"}
      with_dict:
        /etc/init.d/old: |
          #!/bin/sh
          ### BEGIN INIT INFO
          # Provides: old
          # Required-Start:
          # Required-Stop:
          # Default-Start: 2 3 4 5
          # Default-Stop: 0 1 6
          ### END INIT INFO
          case $1 in status) [ -e /run/old ] || exit 3; echo running; exit ;; start) touch /run/old ;; stop) rm -f /run/old ;; esac
          echo "old $*" >>/run/notes
        /etc/systemd/system/idle.service: "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
        /etc/systemd/system/once.service: "[Service]\nType=oneshot\nExecStart=/bin/true\n"
        /etc/systemd/system/each@.service: "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    - name: defaults of systemd
      service: {name: idle}
      module_defaults: {ansible.builtin.systemd: {state: started, daemon_reload: true}}
    - {name: defaults of service, service: {name: idle.service}, module_defaults: {service: {enabled: true}}}
    - {name: one shot, systemd: {name: once, state: started, enabled: true}}
    - {name: not static, systemd: {name: once, enabled: false}}
    - {name: instance, systemd: {name: each@one, state: reloaded, enabled: true}}
    - {name: no such unit, service: {name: nothing, state: stopped}}
    - {name: mask no unit, systemd: {name: nothing-either, masked: true, state: stopped, enabled: false}}
    # Where systemd runs, Ansible never finds that an init script has been started, so that is asked for once.
    - {name: init script, service: {name: old, state: "{{ 'started' if files is changed else omit }}", enabled: true, use: sysvinit}}
    - {name: init script again, service: {name: old, state: restarted, sleep: 1, use: sysvinit}}
    - {name: init script reloaded, service: {name: old, state: reloaded, arguments: now, use: sysvinit}}
    - {name: no init script, service: {name: nothing, state: started, use: sysvinit}}
    - {name: context without SELinux, copy: {content: x, dest: /etc/labelled, setype: etc_t, seuser: _default}}
    - {name: for now, mount: {path: /mnt/brief, src: tmpfs, fstype: tmpfs, opts: "size=1m,nosuid", state: ephemeral}}
    - {name: no packages, apt: {name: []}}
    - {name: empty name, package: {name: "", state: present}}
    - {name: by comma, apt: "name=hello,cron state=present install_recommends=no"}
    - {name: by pattern, apt: {name: "hell*"}}
    - {name: by version, apt: {name: "hello=2.*"}}
    - {name: no such version, apt: {name: hello=0.1}}
    - {name: never there, apt: {name: no-such-package, state: absent, purge: true}}
    - {name: old word, package: {name: hello, state: latest, update_cache: false}}
    - {name: groups, group: {name: "{{ item }}", local: false}, loop: [g1, g2]}
    - {name: user, user: {name: u1, group: g1, groups: "g1,g2", password: "!", shell: "", comment: "", local: false}}
    - {name: no groups, user: {name: u2, groups: "", home: /srv/deep/u2/, system: true, password: "*"}}
    - {name: locked, user: {name: u3, password_lock: true, groups: [], append: true, expires: -1}}
    - {name: home is there, user: {name: u4, home: /etc/init.d, uid: "4321"}}
    - {name: primary group, group: {name: g1, state: absent}}
    - {name: as a user, shell: 'echo "$HOME $USER" >/tmp/who', become: true, become_user: u1}
    - {name: a user's file, copy: {content: x, dest: "~/own"}, become: true, become_user: u1}
    - {name: job, cron: {name: a, minute: 05, hour: "*/2", job: "echo 50%", user: u1}}
    - {name: job in a file, cron: {name: b, special_time: daily, job: "true", user: root, cron_file: made}, when: not ansible_check_mode}
    - {name: no job, cron: {name: c, state: absent, cron_file: nothing}, when: not ansible_check_mode}
    - name: show
      check_mode: false
      shell: |
        cat /run/notes /tmp/who /etc/cron.d/made; ls /etc/rc?.d/*old
        systemctl is-active idle each@one; systemctl is-enabled idle each@one nothing-either
        grep -o 'brief.*size=1024k' /proc/mounts; grep '^u[1-4]' /etc/passwd | cut -d: -f1,5-; grep '^u[1-4]' /etc/shadow | cut -d: -f1,2,8
        id -Gn u1; stat -c '%U %a %n' /srv/deep /srv/deep/u2 /etc/init.d /home/u1/own; crontab -u u1 -l
      register: state
      failed_when: false
    - {name: show, debug: {msg: "= {{ state.stdout }}"}}
