- hosts: web
  gather_facts: false
  tasks:
    - {name: repository, apt_repository: {repo: "deb [trusted=yes] copy:/srv/debian ./", update_cache: false}}
    - {name: named repository, apt_repository: {repo: "deb-src   [trusted=yes] copy:/srv/none ./", filename: more, update_cache: false}}
    - {name: remove it, apt_repository: {repo: "deb-src [trusted=yes] copy:/srv/none ./", state: absent, update_cache: false}}
    - name: deb822
      deb822_repository:
        name: My_Repo 1
        enabled: false
        types: deb
        uris: [file:/srv/one, file:/srv/two]
        suites: stable
        components: [main, extra]
        architectures: amd64
        signed_by: /usr/share/keyrings/debian-archive-keyring.gpg
    - {name: fresh lists, apt: {update_cache: true, cache_valid_time: 3600}}
    - {name: install, apt: {name: [hello, cron], install_recommends: false}}
    - {name: by version, package: {name: "hello=2.*", state: present}}
    - {name: latest, apt: {name: hello, state: latest}}
    - {name: virtual, apt: {name: awk}}
    - {name: unknown, apt: {name: no-such-package}, ignore_errors: true}
    - {name: never installed, apt: {name: no-such-package, state: absent}}
    - {name: not started, apt: {name: redis-server, policy_rc_d: 101}}
    - {name: hold, dpkg_selections: {name: sudo, selection: hold}}
    - {name: answer, debconf: {name: made-up, question: made-up/ask, vtype: boolean, value: true}}
    - {name: package facts, package_facts: }
    - {name: show, debug: {msg: "= {{ ansible_facts.packages.hello[0].source | default('-') }} {{ 'nginx' in ansible_facts.packages }}"}}
    - {name: service facts, service_facts: }
    - {name: show, debug: {msg: "= {{ ansible_facts.services['cron.service'] | default('-') }} {{ ansible_facts.services['redis-server.service'].status | default('-') }}"}}
    - when: not ansible_check_mode
      block:
        - {name: start, service: {name: redis-server, state: started, enabled: false}}
        - {name: restart, systemd: {name: cron, state: restarted, daemon_reload: true}, register: unit}
        - {name: show, debug: {msg: "= {{ unit.status.ActiveState }} {{ unit.state }}"}}
        - {name: mask, systemd: {name: apt-daily.timer, masked: true}}
        - {name: static unit, systemd: {name: dbus, enabled: true}}
        - {name: no such unit, service: {name: nothing, state: stopped}, ignore_errors: true}
        - {name: job, cron: {name: tidy, minute: 5, hour: "*/2", job: "echo hi > /dev/null"}}
        - {name: variable, cron: {name: MAILTO, env: true, job: nobody}}
        - {name: of a user, cron: {name: boot, special_time: reboot, job: /bin/true, user: deploy, disabled: true}}
        - {name: in a file, cron: {name: nightly, cron_file: nightly, user: root, hour: 3, job: /bin/true}}
        - {name: no job, cron: {name: other, state: absent}}
    - {name: install to remove, apt: {name: unzip}}
    - {name: purge, apt: {name: unzip, state: absent, purge: true}}
    - name: show
      shell: |
        cd /etc; tail -n 20 apt/sources.list.d/* cron.d/nightly; stat -c '%a %n' apt/sources.list.d/* cron.d/nightly
        crontab -l; crontab -l -u deploy; systemctl is-enabled redis-server apt-daily.timer; systemctl is-active redis-server
        dpkg --get-selections sudo hello unzip; debconf-show made-up; ls /usr/sbin/policy-rc.d
      register: state
      failed_when: false
    - {name: show, debug: {msg: "= {{ state.stdout }}"}}
