image: registry.example.com/api:1.4.2
port: 8080
replicaCount: 1
database:
  host: postgres
