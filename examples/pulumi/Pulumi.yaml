name: shop
main: index.ts
runtime:
  name: nodejs
  options: { typescript: false, nodeargs: --import tsx }
plugins:
  providers:
    - { name: specwave, path: node_modules/specwave/bin }
