- hosts: web
  become: true
  vars: {ansible_user: deploy}
  tasks:
    - name: show
      debug:
        msg: >-
          = {{ ansible_facts.os_family }} {{ ansible_distribution }} {{ ansible_facts.pkg_mgr }} {{ ansible_facts.service_mgr }}
          {{ ansible_facts.hostname }} {{ ansible_facts.fqdn }} {{ ansible_facts.user_id }} {{ ansible_facts.user_dir }}
          {{ ansible_facts.selinux.status }} {{ ansible_facts.lo.ipv4.network }} {{ ansible_facts.default_ipv4 }}
          {{ ansible_facts.virtualization_role }} {{ ansible_env.SUDO_USER }}
    - {name: group, group: {name: staffers, gid: 4000}}
    - {name: system group, group: {name: svc, system: true}}
    - name: user
      user: {name: ann, uid: 4100, groups: [staffers, adm], comment: "Ann O'Nym; $x", shell: /bin/bash, password: "$6$salt$hash", password_expire_max: 90, expires: 1924992000}
      ignore_errors: "{{ ansible_check_mode }}"
    - {name: system user, user: {name: svc, system: true, create_home: false, home: /var/lib/svc, shell: /usr/sbin/nologin}}
    - {name: append, user: {name: deploy, groups: adm, append: true}}
    - {name: no such group, user: {name: deploy, groups: nowhere}, ignore_errors: true, when: not ansible_check_mode}
    - when: not ansible_check_mode
      block:
        - {name: lock, user: {name: ann, password_lock: true, generate_ssh_key: true, ssh_key_type: ed25519}, register: ann}
        - {name: show, debug: {msg: "= {{ ann.uid }} {{ ann.home }} {{ ann.ssh_key_file }} {{ ann.ssh_public_key.split()[2:] }}"}}
        - {name: short-lived, user: {name: bob, home: /srv/homes/bob}}
        - {name: remove, user: {name: bob, state: absent, remove: true}}
        - {name: key, authorized_key: {user: ann, key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ann"}}
        - {name: as ann, copy: {content: "mine\n", dest: ~/note}, become_user: ann}
        - {name: not allowed, copy: {content: "x", dest: /etc/forbidden}, become_user: ann, ignore_errors: true}
        - {name: who, shell: 'echo "$(id -un) $HOME $GIVEN"', become_user: ann, environment: {GIVEN: "a b"}, register: as_ann}
        - {name: who, command: id -un, become: false, register: as_login}
        - {name: show, debug: {msg: "= {{ as_ann.stdout }} {{ as_login.stdout }}"}}
        - {name: owned, copy: {content: "one\n", dest: /etc/owned, owner: ann, group: staffers, mode: "2750"}, changed_when: false}
        - {name: keeps its owner, lineinfile: {path: /etc/owned, line: two}}
        - {name: folders, file: {path: /srv/a/b, state: directory, owner: ann, mode: "0750"}}
    - name: show
      shell: |
        getent passwd ann svc bob | cut -d: -f1,5-; getent shadow ann | cut -d: -f2,4- | tr '$' -; id -Gn ann; id -Gn deploy; id -gn svc
        stat -c '%a %U %G %n' /home/ann /home/ann/note /home/ann/.ssh /home/ann/.ssh/* /etc/owned /srv/a /srv/a/b /srv/homes/*
      register: state
      failed_when: false
    - {name: show, debug: {msg: "= {{ state.stdout }}"}}

- hosts: gone:web
  gather_facts: false
  tasks:
    - {name: ignored, ping: , ignore_unreachable: true, register: pinged}
    - {name: show, debug: {msg: "= {{ pinged is unreachable }}"}}
    - block:
        - {name: drops out, ping: }
      rescue:
        - {name: never rescued, debug: }
    - {name: show, debug: {msg: "= {{ ansible_play_hosts }}"}}
