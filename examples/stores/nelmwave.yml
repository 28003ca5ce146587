Chart: { name: ../charts/app }
Release:
  # A store is not given to Helm. It is there for templates to read.
  stores:
    - { src: stores/site.yml, name: site.yml }

releases:
  api@app@specwave-demo:
    values:
      - { src: values/base.yml, name: base.yml }
      - values/api.yml.tpl
      - { src: "env:API_VALUES", optional: true }
