services:
  inventory: inventory
  specs: specs/*.yml
  defaults:
    limits: { no_file: 5000 }
