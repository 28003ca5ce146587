service:
  group: web
  needs: { releases: { api@upgraded: {} } }
  exec: { start: /bin/sleep infinity }
  environments: { LEVEL: info }
  secrets: { TOKEN: not-a-real-token }
  files:
    /etc/worker/worker.conf: { content: "host = {{ inventory_hostname }}\n" }
