Chart: { name: ../charts/app }
Release:
  timeout: 5m
  autoRollback: true
  annotations:
    pipeline: [[ getenv "CI_PIPELINE_URL" "none" | quote ]]

releases:
  ledger@data@specwave-demo:
    protect: true
    historyLimit: 30
    deletePropagation: Orphan

  # Taking over from another release, whose objects were tuned by hand.
  api@app@specwave-demo:
    forceAdoption: true
    removeManualChanges: false
    installCRDs: false
