apiVersion: v2
name: app
description: A Deployment with its settings in a ConfigMap and a Secret
version: 1.0.0
