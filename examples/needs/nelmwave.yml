# Try: specwave graph -l app=api --include-needs
Chart: { name: ../charts/app }

releases:
  postgres@data@specwave-demo:
    labels: { app: postgres, tier: db }
  redis@data@specwave-demo:
    labels: { app: redis, tier: cache }

  api@app@specwave-demo:
    labels: { app: api, tier: backend }
    needs:
      releases:
        postgres@data@specwave-demo: {} # a run without it is refused
        redis@data@specwave-demo: { optional: true } # a run without it gets a warning

  gateway@edge@specwave-demo:
    labels: { app: gateway }
    needs:
      matchLabelsExpressions:
        - { key: tier, operator: In, values: [backend, cache] }
