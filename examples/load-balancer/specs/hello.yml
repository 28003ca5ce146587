# yaml-language-server: $schema=../../../schemas/spec.json
service:
  group: web
  artifact: { src: "builds/hello-{{ version }}.tar.gz", version: "{{ version }}", strip: 1 }
  exec: { start: "/opt/{{ service.name }}/current/server" }
  security: { owner: hello }
  directories: { /var/lib/hello: {} }
  unit: { Service: { WorkingDirectory: /var/lib/hello } }
  ports: { http: 8080 }
  environments: { PORT: "{{ service.ports.http }}" }
  deploy:
    check: "/opt/{{ service.name }}/current/server --check"
    drain: { run: "curl -fsS -X POST {{ balancer }}/disable/{{ inventory_hostname }}", host: local }
    undrain: { run: "curl -fsS -X POST {{ balancer }}/enable/{{ inventory_hostname }}", host: local }
    probe: { port: "{{ service.ports.http }}", tries: 5, interval: 0.5, stable: 0.5 }
