import { defineStack } from "specwave";
import { uploader } from "./services/uploader.ts";

// Each key names the demo's kube context, so that this example can never reach a real cluster.
export default defineStack({
  defaults: { labels: { env: "prod" }, autoRollback: true, timeout: "2m" },
  releases: {
    "postgres@data@specwave-demo": { chart: { name: "./stacks/charts/postgres" }, labels: { tier: "db" } },
    "api@app@specwave-demo": {
      chart: { name: "./stacks/charts/api" },
      labels: { tier: "api" },
      needs: { matchLabels: { tier: "db" } },
      sets: { replicaCount: 3, "database.host": "postgres.data" },
    },
  },
  services: { inventory: "stacks/inventories/production", specs: [uploader] },
});
