file: stacks/prod.yml
format: 1
plan:
  absent: []
  groups:
    all:
      - web1
    ungrouped: []
    web:
      - web1
  stack: prod
  units:
    - adopt: false
      annotations: {}
      autoRollback: false
      chart:
        digest: 7536c63e6636f7d750575fa9f3101990313f981068b37ac18c2ddece5a81cccf
        downloaded:
          file: charts/app-1.0.0-46e94f00.tgz
          sha256: 46e94f00bd427a83c71907d8bfc5f604d32d5553503b46e80c9284f97ec2a7b0
          version: 1.0.0
        path: chart
        repositories: {}
        source: local
      deletePropagation: Foreground
      driverURL:
        $text: kubernetes://secrets
      engine: helm
      forceAdoption: false
      historyLimit: 10
      id: api@app
      installCRDs: true
      integers: []
      kind: release
      labels: {}
      name: api
      namespace:
        annotations: {}
        create: true
        delete: false
        labels: {}
      namespaceName: app
      needs: []
      protect: false
      removeManualChanges: true
      stores: []
      valueFiles:
        - content:
            $file: values/api@app/00-values.yml
            sha256: e3e28ba0ad9ff6f4205af6251eb1639148ee162e2552b6819b251d59235d92dd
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
            address: 127.0.0.1
            become: false
            port: 2222
            sshArgs: []
            type: ssh
          files:
            - content:
                $file: services/worker/web1/etc/worker/environment
                sha256: 597d27730cb3cb9e3852bfa71d9518db2efde6ee109e274d0c8022c7f9d2678f
              group: worker
              mode: '0640'
              owner: root
              path: /etc/worker/environment
              role: environment
            - content:
                $file: services/worker/web1/etc/systemd/system/worker.service
                sha256: 4a189fca1ed46622d779ab0c4b031b683d54b6897a35dfe2654b4593ad846888
              group: root
              mode: '0644'
              owner: root
              path: /etc/systemd/system/worker.service
              role: unit
          name: web1
          packages: []
          unit: worker.service
      id: worker
      kind: service
      labels: {}
      needs:
        - type: required
          unit: release:api@app
      protect: false
      serial: 1
    - environment: {}
      id: smoke
      kind: task
      labels: {}
      needs:
        - type: required
          unit: service:worker
      run: 'true'
      triggers: []
sealedWith: passphrase
sources:
  chart/Chart.yaml: 6dd7747684a642a7c6cf170315708e519d6a72094d308d6f03fd31940f8ddab7
  hosts: 6f66495ca346e12cd242803fcb987e850b166bd3261a28b47115604f03d2ad8a
  stacks/prod.yml: 3535bb54cc0d82c6d0a5f5987c32f75523e8283d677fb9fbd7ba3c5dbc31a255
  values.yml: e3e28ba0ad9ff6f4205af6251eb1639148ee162e2552b6819b251d59235d92dd
