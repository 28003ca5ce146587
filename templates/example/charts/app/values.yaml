replicaCount: 1
image:
  repository: nginx
  tag: "1.29"
# Environment variables, through a ConfigMap and a Secret.
config: {}
secrets: {}
