# `specwave build` contacts none of these; `build --download-charts`, `diff` and `up` do.
repositories:
  public: http://127.0.0.1:8879
  private:
    url: https://127.0.0.1:8443/charts
    username: deploy
    password: [[ getenv "CHARTS_PASSWORD" | quote ]]
    requestTimeout: 30s
    provenanceStrategy: if-possible
  registry: oci+http://127.0.0.1:5000

releases:
  postgres@data@specwave-demo:
    chart: { name: public/postgres, version: 15.x }
  billing@app@specwave-demo:
    chart: { name: private/billing, version: 2.1.0 }
  api@app@specwave-demo:
    chart: { name: "oci://127.0.0.1:5000/charts/api", version: ">=1.4 <2" }
