import { defineStack } from "specwave";
import { uploader } from "./services/uploader.ts";

export default defineStack({
  defaults: { labels: { env: "stg" }, autoRollback: true, timeout: "2m" },
  releases: {
    "postgres@data-stg@specwave-demo": { chart: { name: "./stacks/charts/postgres" }, labels: { tier: "db" } },
    "api@app-stg@specwave-demo": {
      chart: { name: "./stacks/charts/api" },
      labels: { tier: "api" },
      needs: { matchLabels: { tier: "db" } },
      sets: { replicaCount: 1, "database.host": "postgres.data-stg" },
    },
  },
  services: { inventory: "stacks/inventories/staging", specs: [uploader] },
});
