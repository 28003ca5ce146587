# yaml-language-server: $schema=../../../schemas/stack.json
services:
  inventory: inventory
  specs: specs/*.yml
