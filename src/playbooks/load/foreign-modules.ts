// Ansible refuses a misspelt module on loading, even under a false `when`. To do the same, and still load a role that
// names `pacman` for another system, specwave must know the short names of modules that it does not have.

const NAMES = new Set(
  `acl aix_devices apache2_mod_proxy apache2_module apk apt_repo apt_rpm archive at beadm bower btrfs_subvolume bundler
  bzr capabilities cargo certificate_complete_chain cloud_init_data_facts cloudflare_dns cloudformation composer consul
  copr cpanm cronvar crypttab datadog_event datadog_monitor dconf deploy_helper discord django_manage dnf_config_manager
  dnf_versionlock dnsimple dpkg_divert easy_install ejabberd_user elasticsearch_plugin etcd3 expect facter filesize
  filesystem firewalld flatpak flatpak_remote gconftool2 gem get_certificate git_config gunicorn haproxy helm hg homebrew
  htpasswd installp interfaces_file ip_netns iptables iptables_state irc iso_create iso_extract jabber java_cert
  java_keystore jboss jira kernel_blacklist keyring kibana_plugin launchd layman lbu listen_ports_facts lldp logentries
  logstash_plugin luks_device lvg lvol macports mail make mas matrix mattermost maven_artifact monit mount_facts mqtt
  nagios nginx_status_info nictagadm nmcli nosh npm nsupdate ohai open_iscsi openbsd_pkg openssh_cert openssh_keypair
  openwrt_init opkg osx_defaults pacemaker_cluster pacman pacman_key pagerduty pam_limits pamd parted patch pear pids
  pip_package_info pipx pkg5 pkg5_publisher pkgin pkgng pkgutil pnpm portage portinstall pulp_repo puppet pushover
  python_requirements_info read_csv redhat_subscription redis redis_info rhn_channel rhn_register riak rocketchat route53
  rpm_ostree_pkg runit say seboolean sefcontext selinux selinux_permissive selogin sendgrid seport shutdown slack slackpkg
  smartos_image_info snap snmp_facts solaris_zone sorcery ssh_config subversion sudoers supervisorctl svc svr4pkg swdepot
  swupd synchronize syslogger syspatch sysrc sysupgrade sysvinit telegram terraform twilio ufw urpmi vdo virt wakeonlan
  xattr xbps xfconf xfs_quota xml yarn yum_versionlock zfs zfs_facts znode zpool_facts zypper zypper_repository`.split(
    /\s+/,
  ),
);

const FAMILIES =
  /^(acme|aix|aws|azure|bigip|cloudwatch\w*|consul|cs|digital_ocean|docker|ec2|ecs|elb|eos|gcp|github|gitlab|grafana|hcloud|helm|homebrew|iam|icinga2|influxdb|ios|ipa|ipmi|jenkins|junos|k8s|keycloak|ldap|linode|lxc|lxd|mongodb|mssql|mysql|netbox|nomad|nxos|openssl|openvswitch|os|ovirt|podman|postgresql|proxmox|proxysql|rabbitmq|rds|redfish|rhsm|route53|s3|sensu|tower|virt|vmware|vyos|win|x509|zabbix)(_|$)/;

/** Whether Ansible may well have a module of this name. A collection's is taken on trust: it need not be installed. */
export const isForeignModule = (name: string): boolean =>
  /^\w+\.\w+\.\w/.test(name) || NAMES.has(name) || FAMILIES.test(name);
