Chart: { name: ../charts/app }

releases:
  api@app@specwave-demo:
    driverURL: kubernetes://secrets # the default
  docs@app@specwave-demo:
    driverURL: kubernetes://configmaps
  reports@app@specwave-demo:
    driverURL: postgres://helm@127.0.0.1:5432/helm?sslmode=disable # the password comes from PGPASSWORD
