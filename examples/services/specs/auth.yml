service:
  spec_import: [fragments/http.yml]
  ports: { http: 8081 }
  environments:
    HTTP_ADDR: ":{{ service.ports.http }}"
