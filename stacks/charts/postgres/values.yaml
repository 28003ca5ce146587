image: postgres:18
port: 5432
