import { defineStack } from "specwave";

export default defineStack({
  defaults: { autoRollback: true, timeout: "5m" },
  releases: {
    // name@namespace, in the current kube context. Add @context to pin it to one cluster.
    "api@hello-prod": {
      chart: { name: "./charts/app" },
      labels: { tier: "api" },
      sets: { replicaCount: 2, "config.GREETING": "hello" },
    },
  },
  services: { inventory: "inventories/prod", specs: "specs/*.yml" },
});
