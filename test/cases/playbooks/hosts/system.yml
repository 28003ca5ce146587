# The host shares this machine's kernel, so sysctl and the reboot are stand-ins that only keep notes.
- hosts: web
  gather_facts: false
  tasks:
    - name: stand-ins
      check_mode: false
      copy: {dest: "/usr/local/sbin/{{ item.key }}", content: "#!/bin/sh\n{{ item.value }}\n", mode: "0755"}
      loop_control: {label: "{{ item.key }}"}
      with_dict:
        sysctl: >-
          case "$*" in *-n*) cat "/run/$3" 2>/dev/null || echo 0 ;; *-p*) echo reload >>/run/notes; while IFS== read -r k v; do case $k in made*) echo "$v" >"/run/$k" ;; esac; done <"$2" ;;
          *) echo "set $2" >>/run/notes; echo "$2" | cut -d= -f2 >"/run/${2%%=*}" ;; esac
        pretend-boot: 'echo "boot $*" >>/run/notes; date +%s%N >/run/pretend-id'
    - {name: files, check_mode: false, shell: 'printf "# note\n made.other = 1\nmade.one = 5\n" >/etc/made.conf; echo 0 >/run/pretend-id; touch /usr/local/bin/ed1 /usr/local/bin/ed2', args: {creates: /etc/made.conf}}
    - {name: setting, sysctl: {name: made.one, value: 1, sysctl_file: /etc/made.conf}}
    - {name: set at once, sysctl: {name: made.two, value: "4  5", sysctl_file: /etc/made.conf, sysctl_set: true, reload: false}}
    - {name: no setting, sysctl: {name: made.other, state: absent, sysctl_file: /etc/made.conf}}
    - {name: packages, check_mode: false, apt: {name: [locales, tzdata, openssl], install_recommends: false}}
    - {name: zone, timezone: {name: Asia/Tokyo}}
    - {name: no zone, timezone: {name: Nowhere/None}, ignore_errors: true}
    # Check mode says ok for a locale that it would generate.
    - {name: locale, locale_gen: {name: en_US.ISO-8859-15}, when: not ansible_check_mode}
    - {name: no locale, locale_gen: {name: xx_XX.UTF-8}, ignore_errors: true}
    - {name: name, hostname: {name: other.example.test}}
    - {name: mounted, mount: {path: "/mnt/a b", src: tmpfs, fstype: tmpfs, opts: size=1m, state: mounted}}
    - {name: only listed, mount: {path: /mnt/later, src: tmpfs, fstype: tmpfs, boot: false, state: present}}
    - {name: not mounted, mount: {path: /mnt/later, state: unmounted}}
    - {name: cannot mount, mount: {path: /mnt/bad, src: none, fstype: tmpfs, opts: nonsense=1, state: mounted}, ignore_errors: true}
    - {name: choice, alternatives: {name: made, link: /usr/local/bin/made, path: /usr/local/bin/ed1, priority: 10}}
    - {name: another, alternatives: {name: made, link: /usr/local/bin/made, path: /usr/local/bin/ed2, state: present}}
    - {name: primes, openssl_dhparam: {path: /etc/dh.pem, size: 512}}
    - {name: pretend, reboot: {reboot_command: /usr/local/sbin/pretend-boot now, boot_time_command: cat /run/pretend-id, reboot_timeout: 30}}
    - {name: back, wait_for_connection: {timeout: 30}}
    - name: show
      shell: |
        cat /run/notes /etc/made.conf /etc/hostname; uname -n
        grep /mnt /etc/fstab; grep -c /mnt /proc/mounts; grep -v '^#' /etc/locale.gen; readlink -f /etc/localtime /usr/local/bin/made
        stat -c '%a %s' /etc/dh.pem
      register: state
      failed_when: false
    - {name: show, debug: {msg: "= {{ state.stdout }}"}}
