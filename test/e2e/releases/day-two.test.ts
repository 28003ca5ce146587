import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { findTool } from "../../../scripts/tools/find.ts";
import { chartFiles, configMap, DEPLOYMENT, EXTRA, job, MESSAGE, secretObject } from "../../support/charts.ts";
import { tempProject } from "../../support/project.ts";
import {
  changedLines,
  changes,
  eventually,
  RELEASE_TOOLS,
  setEnv,
  TestRelease,
  useCluster,
} from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("a deployed release", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates) => new TestRelease(cluster, chartFiles(templates));

  /** Leaves the newest revision as a killed Helm would. */
  async function killHelmIn(app, status, ...args) {
    const helm = spawn(findTool("helm"), ["--namespace", app.namespace, ...args], { cwd: app.root, stdio: "ignore" });
    await eventually(async () => (await app.revisions()).at(-1)?.endsWith(status));
    helm.kill("SIGKILL");
    await once(helm, "exit");
  }

  test("what the server adds or respells, and a restart, are no drift", async () => {
    const app = release({ DEPLOYMENT, MESSAGE, job: job(), secret: secretObject("a: {{ randAlphaNum 8 | quote }}") });
    await app.up();
    await app.kubectl("rollout", "restart", "deployment/app");
    await app.kubectl("rollout", "status", "deployment/app");
    await cluster.api.call("PATCH", `/api/v1/namespaces/${app.namespace}/configmaps/app`, {
      data: { controller: "x" },
    });
    assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
    assert.deepEqual(await app.status(), { state: "deployed", version: "app 1.0.0, revision 1", detail: undefined });
  });

  test("edits and deletions are named line by line, and repaired with the deployed bytes", async () => {
    const random = secretObject("token: {{ randAlphaNum 8 | quote }}");
    const app = release({ DEPLOYMENT, MESSAGE, random, hook: job("pre-upgrade") });
    await app.up({ namespace: { labels: { mesh: "on" } } });
    const { data } = await app.get("secrets");
    await app.kubectl("delete", "configmap/app");
    await app.kubectl("scale", "deployment/app", "--replicas=4");
    await app.kubectl("set", "env", "deployment/app", "BY_HAND=1");
    await app.kubectl("patch", "secret/app", "-p", '{"stringData":{"token":"typed-by-hand"}}');
    await app.kubectl("label", "namespace", app.namespace, "mesh-");

    const live = await app.refresh();
    const edits = changedLines(app.view[app.key("Deployment")], live[app.key("Deployment")]);
    assert.deepEqual(edits, ["- replicas: 1", "+ replicas: 4", "+ - name: BY_HAND", "+ value: '1'"]);
    assert.equal(live[app.key("ConfigMap")], undefined);
    assert.match(changedLines(app.view[app.key("Secret")], live[app.key("Secret")]).join(), /token: '\[secret/);
    const { state, detail } = await app.status();
    assert.equal(state, "drifted");
    assert.match(detail, /ConfigMap\/\S+ was deleted by hand.*Deployment\/\S+ was changed by hand.*Namespace/);

    await app.up({ namespace: { labels: { mesh: "on" } } });
    assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
    assert.deepEqual([(await app.get("secrets")).data, await app.get("jobs", "pre-upgrade")], [data, undefined]);
    assert.equal((await app.get("deployments")).spec.template.spec.containers[0].env.length, 1);
  });

  test("with removeManualChanges off, an added field is no drift and a changed one still is", async () => {
    const app = release({ MESSAGE });
    await app.up({ removeManualChanges: false });
    await app.kubectl("patch", "configmap/app", "-p", '{"data":{"added":"x"}}');
    assert.deepEqual(await app.refresh(), app.view);
    await app.kubectl("patch", "configmap/app", "-p", '{"data":{"message":"edited"}}');
    assert.deepEqual(changes(app.view, await app.refresh()), ["- message: hello", "+ message: edited"]);
    await app.up({ removeManualChanges: false });
    assert.deepEqual(await app.data(), { added: "x", message: "hello" });
  });

  test("an upgrade or an uninstall by plain Helm is drift too", async () => {
    const app = release({ MESSAGE });
    await app.up();
    await app.helm("upgrade", "app", "chart", "--set=message=theirs");
    assert.deepEqual(changes(app.view, await app.refresh()), ["- message: hello", "+ message: theirs"]);
    await app.up();
    assert.deepEqual(await app.data(), { message: "hello" });
    await app.helm("uninstall", "app", "--keep-history");
    assert.deepEqual([await app.refresh(), app.state.owed], [{}, ["it is not installed"]]);
    await app.up();
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("rollback brings back a revision whose chart is gone, and history says who did what", async () => {
    const app = release({
      EXTRA,
      map: configMap("message: {{ .Values.message }}\ntoken: {{ randAlphaNum 8 | quote }}"),
    });
    await app.up({ sets: { message: "one" } }, { actor: { user: "Zoë O'Neil <z@x.test>", commit: "0a1b2c3" } });
    const [first, firstView] = [await app.data(), app.view];
    await assert.rejects(app.rollback(), /no earlier revision/);
    await app.up({ sets: { message: "two", extra: true } }, { actor: { user: "ci", commit: "4d5e6f7-dirty" } });
    rmSync(join(app.root, "chart"), { recursive: true });
    await assert.rejects(app.rollback(9), /no revision 9.*holds: 1, 2/s);
    await app.rollback(undefined, { actor: { user: "on-call" } });
    assert.deepEqual([await app.data(), await app.data("extra"), app.view], [first, undefined, firstView]);

    const history = await app.history();
    assert.deepEqual(
      history.map(({ number, user, commit, outcome }) => [number, user, commit, outcome]),
      [
        [1, "Zoë O'Neil <z@x.test>", "0a1b2c3", "superseded"],
        [2, "ci", "4d5e6f7-dirty", "superseded"],
        [3, "on-call", undefined, "deployed (rollback to 1)"],
      ],
    );
    assert.deepEqual(
      history.map(({ time }) => time).sort(),
      history.map(({ time }) => time),
    );
    await app.refresh();
    assert.deepEqual(app.state.owed, ["it was rolled back to revision 1"]);
  });

  test("rollback goes past the revision that a repair copied", async () => {
    const app = release({ MESSAGE });
    await app.apply();
    await app.apply({ sets: { message: "two" } });
    await app.kubectl("delete", "configmap/app");
    await app.apply({ sets: { message: "two" } }, { refresh: true });
    await app.rollback();
    assert.deepEqual([await app.data(), (await app.revisions()).at(-1)], [{ message: "hello" }, "4 deployed"]);
  });

  test("after a failed first install, the next one runs the install hooks and removes what it no longer has", async () => {
    const app = release({ MESSAGE, EXTRA, hook: job("post-install") });
    await assert.rejects(app.up({ sets: { extra: true, jobTag: "fail" } }), /post-install/);
    await app.up();
    assert.deepEqual(
      [(await app.get("jobs", "post-install")).status.succeeded, await app.data("extra")],
      [1, undefined],
    );
  });

  test("an uninstall after a failed upgrade removes the objects of both revisions", async () => {
    const app = release({ EXTRA, job: `{{ if .Values.jobTag }}\n${job("pre-upgrade")}{{ end }}` });
    await app.up({ sets: { extra: true } });
    await assert.rejects(app.up({ sets: { jobTag: "fail" } }));
    await app.down();
    assert.equal(await app.data("extra"), undefined);
  });

  test("an uninstall waits for its objects to go, even when Helm gives up early", async () => {
    const app = release({ MESSAGE });
    await app.up();
    const path = `/api/v1/namespaces/${app.namespace}/configmaps/app`;
    await cluster.api.call("PATCH", path, { metadata: { finalizers: ["test/hold"] } });
    const complaint =
      "resource ConfigMap/x/app still exists. status: Terminating, message: Resource scheduled for deletion";
    const script = `#!/bin/sh
case "$*" in "uninstall --namespace=${app.namespace} "*) ;; *) exec ${findTool("helm")} "$@" ;; esac
${findTool("helm")} uninstall app -n ${app.namespace}
echo "Error: uninstallation completed with 1 error(s): ${complaint}" >&2; exit 1`;
    const folder = tempProject();
    writeFileSync(join(folder, "helm"), script, { mode: 0o755 });
    const restore = setEnv({ PATH: folder + delimiter + process.env.PATH });
    let isDone = false;
    const removal = app.down().finally(() => {
      isDone = true;
      restore();
    });
    await eventually(async () => (await app.revisions()).length === 0);
    await sleep(1000);
    assert.equal(isDone, false);
    await cluster.api.call("PATCH", path, { metadata: { finalizers: null } });
    await removal;
  });

  for (const autoRollback of [false, true]) {
    test(`Ctrl-C in a wait leaves the release ${autoRollback ? "rolled back" : "failed"}, never pending`, async () => {
      const app = release({ DEPLOYMENT });
      await app.up();
      const stop = new AbortController();
      const upgrade = app.up({ autoRollback, sets: { tag: "hang" } }, { signal: stop.signal });
      await eventually(() => app.events.some(({ step }) => step === "wait"));
      await eventually(async () => (await app.get("deployments")).metadata.generation === 2);
      stop.abort();
      await assert.rejects(upgrade, /the upgrade was interrupted/);
      assert.equal((await app.revisions()).at(-1), autoRollback ? "3 deployed" : "2 failed");
      await app.up({ sets: { tag: "2" } });
      assert.equal((await app.status()).state, "deployed");
    });
  }

  test("someone else's pending upgrade is left alone unless we are told to take over", async () => {
    const app = release({ DEPLOYMENT, EXTRA });
    await app.up();
    await killHelmIn(app, "pending-upgrade", "upgrade", "app", "chart", "--wait", "--set=tag=hang,extra=true");
    assert.equal((await app.status()).state, "pending");
    await assert.rejects(
      app.up({ timeout: "1s" }),
      /revision 2 of app .* is pending-upgrade .* this stack did not begin it/,
    );
    assert.deepEqual(await app.revisions(), ["1 deployed", "2 pending-upgrade"]);
    await app.up({ timeout: "10s" }, { adopt: true });
    assert.deepEqual(
      [await app.revisions(), await app.data("extra")],
      [["1 superseded", "2 failed", "3 deployed"], undefined],
    );
  });

  test("someone else's upgrade that ends soon is waited for", async () => {
    const app = release({ DEPLOYMENT });
    await app.up();
    const theirs = app.helm("upgrade", "app", "chart", "--wait", "--timeout=5s", "--set=tag=hang").catch(() => {});
    await eventually(async () => (await app.revisions()).length === 2);
    await Promise.all([app.up({ sets: { tag: "2" } }), theirs]);
    assert.deepEqual(await app.revisions(), ["1 superseded", "2 failed", "3 deployed"]);
  });
});
