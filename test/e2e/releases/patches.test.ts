import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { endRun } from "../../../src/core/scratch.ts";
import { secret } from "../../../src/core/secret.ts";
import { chartFiles, configMap, DEPLOYMENT, MESSAGE, secretObject } from "../../support/charts.ts";
import { writeFiles } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("changing what a chart renders", requires(...RELEASE_TOOLS), () => {
  const cluster = useCluster();
  const release = (templates) => new TestRelease(cluster, chartFiles(templates));

  test("patches show in the diff and reach the cluster, with their secrets masked, and are no drift", async () => {
    const app = release({ DEPLOYMENT, MESSAGE, dropped: configMap("big: '9007199254740993'", "dropped") });
    await app.up();
    const env = [{ name: "TOKEN", value: secret("canary-Pq93") }];
    const patches = [
      {
        patch: {
          kind: "Deployment",
          metadata: { name: "app" },
          spec: { template: { spec: { containers: [{ name: "main", env }] } } },
        },
      },
      { target: { kind: "ConfigMap", name: "a.*" }, patch: [{ op: "replace", path: "/data/message", value: "no" }] },
      { target: { name: "dropped" }, patch: { $patch: "delete" } },
      { target: { kind: "Ingress" }, patch: { spec: {} }, optional: true },
    ];
    const lines = changes(app.view, await app.preview({ patches })).join("\n");
    assert.match(lines, /\+ message: 'no'.*\+ - name: TOKEN\n\+ value: '\[secret \w+\]'/s);
    await app.up({ patches });
    const { spec } = await app.get("deployments");
    assert.deepEqual(
      spec.template.spec.containers[0].env.map(({ value }) => value),
      ["canary-Pq93", "plain"],
    );
    assert.deepEqual([await app.data(), await app.data("dropped")], [{ message: "no" }, undefined]);
    assert.equal((await app.status()).state, "deployed");
    assert.doesNotMatch(JSON.stringify(app.record), /canary/);
  });

  test("a patch that matches nothing, or does not fit, fails the diff", async () => {
    const app = release({ MESSAGE });
    const preview = (target, patch) => app.preview({ patches: [{ target, patch }] });
    await assert.rejects(
      preview({ kind: "Secret" }, { data: {} }),
      /patch 1 \(Secret\) matches none of the chart's templates/,
    );
    await assert.rejects(
      preview({ name: "app" }, [{ op: "remove", path: "/spec" }]),
      /does not fit ConfigMap\S+app: it has no \/spec/,
    );
    const namesake = { apiVersion: "example.test/v1", kind: "ConfigMap", metadata: { name: "app" } };
    await assert.rejects(preview(undefined, namesake), /matches none/);
    await assert.rejects(preview(undefined, { data: {} }), /does not say which object it is for/);
  });

  test("a postRenderer that fails does not show the Secrets that it was given", async () => {
    const app = release({ secret: secretObject("password: canary-Tz51\npin: '73310'") });
    const { message } = await app.preview({ postRenderer: ["sh", "-c", "cat >&2; exit 1"] }).catch((error) => error);
    assert.match(message, /exit code 1: .*password: \[secret\]\s+pin: '\[secret\]'/s);
  });

  test("a postRenderer is seen by the diff, also when only a file that it reads has changed", async () => {
    const app = release({ MESSAGE });
    writeFiles(app.root, { "edit.sh": '#!/bin/sh\nsed "s/hello/$(cat "$1")/"\n', word: "first" });
    chmodSync(join(app.root, "edit.sh"), 0o755);
    const fields = { postRenderer: ["./edit.sh", "word"] };
    await app.up(fields);
    await endRun();
    await app.up(fields);
    assert.deepEqual([await app.data(), await app.revisions()], [{ message: "first" }, ["1 deployed"]]);
    writeFiles(app.root, { word: "second" });
    await endRun();
    await app.up(fields);
    assert.deepEqual(
      [await app.data(), app.view[app.key("ConfigMap")].includes("second")],
      [{ message: "second" }, true],
    );
    await assert.rejects(app.up({ postRenderer: "true" }), /the postRenderer true printed no object/);
    await assert.rejects(app.up({ postRenderer: ["sh", "-c", "echo broken >&2; exit 4"] }), /exit code 4: broken/);
  });
});
