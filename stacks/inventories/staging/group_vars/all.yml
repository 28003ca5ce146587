domain: stg.example.com
log_level: debug

ansible_port: 2222
ansible_user: root
# The demo's own keys and known hosts, and never yours.
ansible_ssh_common_args: "-F {{ lookup('env', 'DEMO_SSH_CONFIG') | default('/dev/null', true) | quote }}"
