import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { requires } from "../../support/tools.ts";
import { needsCluster, Project, useCluster } from "./project.ts";

const CLAIMS = {
  "chart/templates/claims.yaml": `{{- range $name, $policy := .Values.claims }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  annotations: { pulumi.com/skipAwait: "true", helm.sh/resource-policy: {{ $policy }} }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
{{- end }}
`,
};

describe('nothing of engine "kubernetes" is lost unasked', {
  ...needsCluster,
  ...requires("pulumi-resource-kubernetes"),
}, () => {
  const cluster = useCluster();

  test("a claim needs --prune, a kept one stays, a failure removes nothing, and `forget` leaves all running", async () => {
    const project = new Project(cluster, CLAIMS);
    const stack = (db, others) => project.stack({ releases: { "db@NS": { engine: "kubernetes", ...db }, ...others } });
    const claim = (name) =>
      cluster.api.call("GET", `/api/v1/namespaces/${project.namespace}/persistentvolumeclaims/${name}`);
    const old = { "old@NS": {} };
    await stack({ sets: { claims: { data: "none", logs: "keep" } } }, old).ok("up --yes");

    const refused = await stack({}, old).fails(
      "up --yes",
      /would remove:\s+PersistentVolumeClaim\/NS\/data of release db@NS/,
    );
    assert.match(refused.text, /= PersistentVolumeClaim\/NS\/logs/);
    const failing = stack({ sets: { tag: "hang" }, timeout: "2s" });
    await failing.fails("up --yes --prune", /^skipped +release old@NS +because release db@NS failed/m);
    assert.ok((await claim("data")) && (await project.configMap("old")));

    await stack({ protect: true }, old).ok("up --yes --prune");
    assert.deepEqual([await claim("data"), (await claim("logs")).metadata.deletionTimestamp], [undefined, undefined]);

    await project.ok("forget db --yes");
    await project.stack({ releases: { "old@NS": { sets: { greeting: "new" } } } }).ok("up --yes");
    assert.equal((await project.configMap("db")).data.greeting, "hello");
    assert.deepEqual(await project.actions(), {});
  });
});
