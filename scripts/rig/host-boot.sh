#!/bin/bash
# Boots a throwaway host for host.ts: this machine's files beneath a tmpfs, with systemd as PID 1 of new namespaces.
# With DEBIAN, the files are those of that small Debian, and PACKAGES is a repository from which it can install.
# Usage: EXTRAS=[FOLDER] DEBIAN=[FOLDER] PACKAGES=[FOLDER] host-boot.sh watch DIR CGROUP NAME ADDRESS:PORT [FOLDER TO SHARE...]
set -eu
stage=$1 dir=$2 cgroup=$3 name=$4 listen=$5
shift 5

# Stays outside. Its input closes when the process that started it ends, however that happens.
if [ "$stage" = watch ]; then
  trap '' INT TERM HUP PIPE
  mkdir "$cgroup"
  (
    echo $BASHPID >"$cgroup/cgroup.procs"
    exec env --default-signal unshare --pid --fork --kill-child --mount --uts --ipc --cgroup \
      bash "$0" boot "$dir" "$cgroup" "$name" "$listen" "$@"
  ) </dev/null &
  host=$!
  echo $host
  read -r _ || true
  set +e
  kill -KILL $host
  wait $host
  for _ in $(seq 200); do
    find "$cgroup" -depth -type d -exec rmdir {} + && break
    sleep 0.05
  done
  exec rm -rf "$dir"
fi

disk=$dir/disk
mkdir "$disk"
mount -t tmpfs -o "size=$([ -n "$DEBIAN" ] && echo 2g || echo 256m)" tmpfs "$disk"
mkdir "$disk"/{upper,work,root}
mount -t overlay overlay -o "lowerdir=${DEBIAN:-/},upperdir=$disk/upper,workdir=$disk/work" "$disk/root"
cd "$disk/root"

mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
for folder in run dev; do mount -t tmpfs -o mode=755 tmpfs $folder; done
for device in null zero full random urandom; do
  touch dev/$device
  mount --bind /dev/$device dev/$device
done
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
mkdir -m 1777 dev/shm

mkdir -p run/{units,sshd,lock} .old
if [ -n "$DEBIAN" ]; then
  # The distribution's units can be started, but none starts by itself. Only a package's own generators run.
  rm -rf {etc,usr/lib}/systemd/system/*.wants usr/lib/systemd/system-generators/systemd-[!s]* etc/ssh/ssh_host_*
  mkdir -p srv/debian etc/apt/sources.list.d etc/systemd/system/ssh.service.d
  mount --bind -o ro "$PACKAGES" srv/debian
  echo 'deb [trusted=yes] file:/srv/debian ./' >etc/apt/sources.list
  # The way in has a config of its own, so a role may replace sshd_config and restart ssh.service.
  config=/etc/ssh/rig_config wants=dbus.socket paths=SYSTEMD_UNIT_PATH=/run/units:
  printf '%s\n' '[Service]' RuntimeDirectoryPreserve=yes >etc/systemd/system/ssh.service.d/rig.conf
  install -m 600 "$dir/host_key" etc/ssh/ssh_host_ed25519_key
  # Units with a /dev of their own start from these.
  mkdir dev/pts
  mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
  ln -s /run/systemd/journal/socket dev/log
else
  # The host starts with none of this machine's units, packages, repositories or ssh files.
  for folder in tmp var/log etc/{systemd/system,apt,yum.repos.d,ssh,sudoers.d} var/{lib,cache}/{apt,dnf} \
    var/lib/{dpkg,specwave} root/{.ssh,.rpmdb}; do
    mkdir -p "$disk/empty/$folder" $folder
    mount --bind "$disk/empty/$folder" $folder
  done
  chmod 1777 tmp
  mkdir -p var/lib/dpkg/{info,updates} var/{lib/apt/lists,cache/apt/archives}/partial \
    etc/apt/{apt.conf.d,preferences.d,sources.list.d} var/log/apt
  touch var/lib/dpkg/status
  # These paths hide the distribution's units and generators, so that none of them start.
  config=/etc/ssh/sshd_config wants= paths='SYSTEMD_GENERATOR_PATH=/run/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/none
    SYSTEMD_UNIT_PATH=/etc/systemd/system:/run/systemd/transient:/run/units'
fi
rm -f etc/machine-id usr/sbin/policy-rc.d
# With no such file, systemd takes this for a first boot, and enables every unit that it finds.
[ -z "$DEBIAN" ] || touch etc/machine-id
for folder in "$@"; do
  mkdir -p ".$folder"
  mount --bind -o ro "$folder" ".$folder"
done

hostname "$name"
rm -f etc/hostname etc/hosts
echo "$name" >etc/hostname
echo "127.0.0.1 localhost $name" >etc/hosts
install -m 600 "$dir/host_key" etc/ssh/host_key
install -m 644 "$dir/key.pub" etc/ssh/authorized_keys
cat >".$config" <<END
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/authorized_keys
KexAlgorithms curve25519-sha256
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM no
Subsystem sftp internal-sftp
END
echo 'deploy ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/deploy
mkdir -p etc/systemd/journald.conf.d
printf '%s\n' '[Journal]' Storage=volatile ReadKMsg=no Audit= RuntimeMaxUse=16M >etc/systemd/journald.conf.d/rig.conf

unit() { printf '%s\n' '[Unit]' DefaultDependencies=no "${@:2}" >"run/units/$1"; }
for target in sysinit basic sockets shutdown network network-online; do unit $target.target; done
unit multi-user.target "Wants=sshd.socket systemd-journald.service $wants"
unit systemd-journald.socket '[Socket]' ListenStream=/run/systemd/journal/stdout \
  ListenDatagram=/run/systemd/journal/socket PassCredentials=yes SocketMode=0666
unit systemd-journald.service {Requires,After}=systemd-journald.socket '[Service]' Type=notify \
  ExecStart=/lib/systemd/systemd-journald StandardOutput=null
# Only sshd's listening socket is on this machine's network. All else on the host sees a loopback of its own.
touch run/outer-network
mount --bind /proc/self/ns/net run/outer-network
unit sshd.socket '[Socket]' "ListenStream=$listen" Accept=yes NoDelay=yes MaxConnections=256 \
  NetworkNamespacePath=/run/outer-network
unit sshd@.service CollectMode=inactive-or-failed '[Service]' "ExecStart=-/usr/sbin/sshd -i -f $config" StandardInput=socket \
  StandardError=null KillMode=process

pivot_root . .old
# What bash remembers of this machine's programs may not hold on the host.
hash -r
# Only now, when no symbolic link can lead out of the host: packages that this machine has unpacked but not installed.
if [ -n "$EXTRAS" ] && [ -z "$DEBIAN" ]; then
  tar -C "/.old$EXTRAS" --exclude ./etc/systemd/system -c . | tar -C / -x --keep-directory-symlink --no-overwrite-dir
fi
umount -l /.old
id sshd >/dev/null 2>&1 || useradd --system --home-dir /run/sshd sshd
usermod -p '*' -s /bin/sh root
id deploy >/dev/null 2>&1 || useradd -m -p '*' -s /bin/sh deploy

exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin container=test $paths \
  unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
  setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-mknod,-syslog,-audit_control,-audit_read \
  /lib/systemd/systemd --system --unit=multi-user.target --log-target=null
