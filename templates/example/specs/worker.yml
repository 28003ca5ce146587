# yaml-language-server: $schema=../node_modules/specwave/schemas/spec.json
service:
  group: workers
  description: An example that only sleeps
  labels: { tier: worker }
  needs: { matchLabels: { tier: api } }
  exec: { start: /bin/sleep infinity }
  environments:
    LOG_LEVEL: "{{ log_level }}"
    NODE: "{{ inventory_hostname }}"
