file: stacks/dev.yml
format: 1
plan:
  absent: []
  groups:
    all:
      - web1.invalid
    ungrouped: []
    web:
      - web1.invalid
  stack: dev
  units:
    - adopt: false
      annotations: {}
      autoRollback: false
      chart:
        digest: 1a72dd53eaf172292ca586d45a508f57efc230aff2b45412e5d1bef56a592135
        path: chart
        repositories: {}
        source: local
      deletePropagation: Foreground
      driverURL:
        $text: kubernetes://secrets
      engine: helm
      forceAdoption: false
      historyLimit: 10
      id: api@upgraded
      installCRDs: true
      integers:
        - - limit
      kind: release
      labels:
        tier: web
      name: api
      namespace:
        annotations: {}
        create: true
        delete: false
        labels: {}
      namespaceName: upgraded
      needs: []
      protect: false
      removeManualChanges: true
      stores: []
      valueFiles:
        - content:
            $file: values/api@upgraded/00-values.yml
            sha256: 8b10cd423c251d919812477bb206b4f0fc2f802e3647dbc64e61e34b41c23a61
          name: 00-values.yml
      values:
        $sealed: 0
    - adopt: false
      autoRollback: true
      hosts:
        - account:
            group: worker
            user: worker
          connection:
            address: web1.invalid
            become: false
            sshArgs:
              - -F
              - ssh_config
            type: ssh
          files:
            - content:
                $file: services/worker/web1.invalid/etc/worker/environment
                sha256: 13f03d5ef006bf2a38090a6bee3a4aceffe04ccf071adf86f37647f117b65ebc
              group: worker
              mode: '0640'
              owner: root
              path: /etc/worker/environment
              role: environment
            - content:
                $sealed: 1
              group: worker
              mode: '0640'
              owner: root
              path: /etc/worker/secrets
              role: secrets
            - content:
                $file: services/worker/web1.invalid/etc/systemd/system/worker.service
                sha256: 3f5464714acfd79072fff5609ea14499bed7ef8fe9e96f4f251bacad3e184af7
              group: root
              mode: '0644'
              owner: root
              path: /etc/systemd/system/worker.service
              role: unit
            - content:
                $file: services/worker/web1.invalid/etc/worker/worker.conf
                sha256: c49ac358e4d212a3c925a76af77d0640be52c61ecd4796fe372b7ab71c47f6f6
              group: root
              mode: '0644'
              owner: root
              path: /etc/worker/worker.conf
              role: file
          name: web1.invalid
          packages: []
          unit: worker.service
      id: worker
      kind: service
      labels: {}
      needs:
        - type: required
          unit: release:api@upgraded
      protect: false
      serial: 1
sealedWith: passphrase
sources:
  chart/Chart.yaml: 6dd7747684a642a7c6cf170315708e519d6a72094d308d6f03fd31940f8ddab7
  chart/templates/all.yaml: eac04270373154d2eff70a6e79b29f7b10a7abc5ad59b87e503d44be4d889129
  chart/values.yaml: 802a5df78745f457fdf1b2e21d4972b32b749d058698217b926dc15ed1bbb733
  hosts.ini: 09c7b42fa946f13f211b8bf104d4b4ed453a6d8414e4054a07fc5617b2808a24
  stacks/dev.yml: b6f2c2d4a7a33f0c6906bc7c010108c3c5ce68a16fb3818819dba167e83915a3
  values.yml: 8b10cd423c251d919812477bb206b4f0fc2f802e3647dbc64e61e34b41c23a61
  worker.yml: 0804fb0a843547bfeb509a82417756b2ffd36530b9fa13885f85df99663d1d2a
