service:
  group: applications
  version: "{{ versions[service.name] }}"
  deploy:
    serial: 1
    probe: { type: http, port: "{{ service.ports.http }}", path: /healthz }
