releases:
  api@upgraded:
    chart: { name: ./chart }
    labels: { tier: web }
    values: [values.yml]
    sets: { password: !secret not-a-real-password, limit: 10485760 }
services:
  inventory: hosts.ini
  specs: worker.yml
