import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../../src/core/secret.ts";
import { chartFiles, MESSAGE, workload } from "../../support/charts.ts";
import { eventually, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("logs and restart of a release", { ...requires(...RELEASE_TOOLS), concurrency: true }, () => {
  const cluster = useCluster();

  test("restart makes new pods and no revision, and logs follows them with secrets masked", async () => {
    const app = new TestRelease(
      cluster,
      chartFiles({ web: workload("web", { log: "hello\nusing {{ .Values.password }}" }) }),
    );
    await app.up({ sets: { password: secret("canary-7Hq2") } });
    const lines = [];
    const onLine = (source, line) => lines.push([source, line]);
    await app.handler.logs(app.state, { follow: false, lines: 1, onLine }, app.context(), app.view);
    assert.match(lines.join(), /^web-\S+\/main,using \[secret\]$/);

    const stop = new AbortController();
    const following = app.handler.logs(
      app.state,
      { follow: true, lines: 1, onLine },
      app.context({ signal: stop.signal }),
    );
    await eventually(() => lines.length === 2);
    assert.match(await app.handler.restart(app.state, app.context()), /^Deployment\/test-\d+\/web$/);
    await eventually(() => new Set(lines.map(([source]) => source)).size === 2).finally(() => stop.abort());
    await following;
    assert.doesNotMatch(lines.join(), /canary/);
    const { state, version } = await app.status();
    assert.deepEqual([state, version.endsWith("revision 1")], ["deployed", true]);
  });

  test("a release with no workload says so", async () => {
    const app = new TestRelease(cluster, chartFiles({ message: MESSAGE }));
    await app.up();
    await assert.rejects(app.handler.restart(app.state, app.context()), /has no Deployment, StatefulSet or DaemonSet/);
    await assert.rejects(app.handler.logs(app.state, { follow: false }, app.context()), /has no pod/);
  });
});
