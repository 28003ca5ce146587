import { defineStack } from "specwave";

export default defineStack({
  defaults: { chart: { name: "../charts/app" } },
  releases: {
    "db@shop@specwave-demo": { labels: { tier: "db" } },
    "api@shop@specwave-demo": { labels: { tier: "api" }, needs: { tasks: { migrate: {} } } },
  },
  tasks: {
    // Runs again when its command, the schema's number or the database's release changes.
    migrate: {
      run: 'echo "migrating to schema $SCHEMA"',
      environment: { SCHEMA: 7 },
      needs: { matchLabels: { tier: "db" } },
    },
    smoke: { run: 'echo "the API answers"', needs: { matchLabels: { tier: "api" } } },
  },
});
