replicaCount: 1
image:
  repository: registry.example.com/app
  tag: 1.0.0
# Environment variables, through a ConfigMap and a Secret.
config: {}
secrets: {}
