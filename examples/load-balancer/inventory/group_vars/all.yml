version: "1.0"
balancer: http://127.0.0.1:8001
