service:
  spec_import: [fragments/http.yml]
  needs: { services: { auth: {} } }
  ports: { http: 8080 }
  environments: |
    HTTP_ADDR=:{{ service.ports.http }}
    AUTH_URL=http://127.0.0.1:{{ ports.auth.http }}
    LOG_LEVEL={{ log_level }}
  files:
    /etc/uploader/rules.json: { src: templates/rules.json.j2, mode: "0640" }
