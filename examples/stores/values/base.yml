image:
  tag: 1.4.2
config:
  LOG_LEVEL: info
