name: Set up specwave
description: Installs Node, Pulumi, Helm and the project's packages, and puts the ssh key and vault password in place
inputs:
  working-directory:
    description: The folder of the project
    default: .
  ssh-private-key:
    description: Logs in to the hosts
  ssh-known-hosts:
    description: The hosts' public keys
  vault-password:
    description: Opens Ansible vault values
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with: { node-version: 22 }
    - uses: pulumi/actions@v6
    - uses: azure/setup-helm@v4
      with: { version: v4.2.0 }
    - run: npm ci
      shell: bash
      working-directory: ${{ inputs.working-directory }}
    - shell: bash
      env:
        KEY: ${{ inputs.ssh-private-key }}
        KNOWN_HOSTS: ${{ inputs.ssh-known-hosts }}
        VAULT_PASSWORD: ${{ inputs.vault-password }}
      run: |
        umask 077
        mkdir -p ~/.ssh
        printf '%s\n' "$KNOWN_HOSTS" >>~/.ssh/known_hosts
        if [ -n "$KEY" ]; then
          printf '%s\n' "$KEY" >~/.ssh/specwave
          printf 'Host *\n  IdentityFile ~/.ssh/specwave\n' >>~/.ssh/config
        fi
        if [ -n "$VAULT_PASSWORD" ]; then
          printf '%s\n' "$VAULT_PASSWORD" >"$RUNNER_TEMP/vault-password"
          echo "ANSIBLE_VAULT_PASSWORD_FILE=$RUNNER_TEMP/vault-password" >>"$GITHUB_ENV"
        fi
