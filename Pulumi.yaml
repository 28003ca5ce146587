name: specwave
description: An example of Helm releases and systemd services in one graph
main: stacks/index.ts
stackConfigDir: stacks
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
plugins:
  providers:
    - name: specwave
      path: bin
