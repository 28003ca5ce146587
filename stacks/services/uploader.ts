import { defineService } from "specwave";

export const uploader = defineService({
  name: "uploader",
  group: "uploaders",
  description: "Takes uploads",
  labels: { tier: "edge" },
  needs: { matchLabels: { tier: "api" } },
  ports: { http: 8080 },
  limits: { no_file: 4096 },
  // A real service would name a package with `version`. This one brings a stand-in for its binary.
  files: { "/usr/local/bin/uploader": { src: "stacks/services/uploader.sh", mode: "0755" } },
  exec: { start: "/usr/local/bin/uploader" },
  deploy: { serial: 1, probe: { type: "command", command: "systemctl is-active uploader" } },
  environments: {
    HTTP_ADDR: ":{{ service.ports.http }}",
    API_URL: "https://api.{{ domain }}",
    LOG_LEVEL: "{{ log_level }}",
    PEERS: "{{ groups.uploaders | hosts_addrs(hostvars) | hosts_port(service.ports.http) | join(',') }}",
  },
});
