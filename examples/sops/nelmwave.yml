releases:
  api@app@specwave-demo:
    chart: { name: ../charts/app }
    stores:
      - { src: values/database.yml.sops, name: database.yml }
    values:
      - values/api.yml.sops
      # This reads a secret, so all that it makes is secret too.
      - values/connection.yml.tpl
