import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../../src/core/secret.ts";
import { startApiProxy } from "../../support/api-proxy.ts";
import { annotatedMap, batch, CLAIM_SPEC, chartFiles, widget, widgetCrd, workload } from "../../support/charts.ts";
import { writeFiles } from "../../support/project.ts";
import {
  eventually,
  READY,
  RELEASE_TOOLS,
  SUCCEEDED,
  TestRelease,
  useCluster,
  withEnv,
} from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const TAG = "{{ .Values.tag }}";
const failureOf = (work) =>
  work.then(
    () => assert.fail("it succeeded"),
    ({ message }) => message,
  );
const waiting = (reason, message) => ({
  containerStatuses: [
    { name: "main", image: "app", imageID: "", ready: false, restartCount: 0, state: { waiting: { reason, message } } },
  ],
});

describe("watching a deploy", requires(...RELEASE_TOOLS), () => {
  const cluster = useCluster();
  const release = (templates, others) => new TestRelease(cluster, chartFiles(templates, others));

  describe("of any release", { concurrency: 4 }, () => {
    test("a crash loop ends the release with the crashed container's log, masked, and autoRollback follows", async () => {
      const podAnnotations = {
        "specwave.test/previous-log": "connecting with {{ .Values.password }} and theirs-Zx81\npanic: no database",
      };
      const container = { envFrom: [{ secretRef: { name: "theirs" } }] };
      const app = release({ web: workload("web", { tag: TAG, log: "just restarted", podAnnotations, container }) });
      const fields = (tag) => ({
        timeout: undefined,
        autoRollback: true,
        sets: { tag, password: secret("canary-7Hq2") },
      });
      await app.up(fields("1"));
      await app.kubectl("create", "secret", "generic", "theirs", "--from-literal=token=theirs-Zx81");
      const message = await failureOf(app.up(fields("fail")));
      assert.match(message, /^the upgrade failed: Deployment\/test-\d+\/web: the container main keeps crashing/);
      assert.match(
        message,
        /container main: CrashLoopBackOff, 3 restarts, exit code 2\n.*BackOff: Back-off restarting/,
      );
      assert.match(
        message,
        /log of web-\S+\/main:\n +connecting with \[secret\] and \[secret\]\n +panic: no database\n/,
      );
      assert.match(message, /rolled back to revision 1$/);
      assert.deepEqual(await app.revisions(), ["1 superseded", "2 failed", "3 deployed"]);
    });

    test("the old revision's crashing pods do not fail the deploy that mends them", async () => {
      const app = release({ web: workload("web", { tag: TAG }) });
      await assert.rejects(app.up({ sets: { tag: "fail" } }), /keeps crashing/);
      app.events.length = 0;
      const mending = app.up({ sets: { tag: "hang" } });
      await app.awaits(/pod web-\S+: Pending/);
      const { items } = await app.get("pods", "");
      await app.setPodStatus(items.find(({ status }) => status.phase === "Pending").metadata.name, READY);
      await mending;
      assert.equal((await app.revisions()).at(-1), "2 deployed");
    });

    test("an image that cannot be pulled ends the release, and a pod that waits for a node does not", async () => {
      const app = release({ web: workload("web", { tag: "hang" }) });
      const install = failureOf(app.up());
      const unscheduled = {
        type: "PodScheduled",
        status: "False",
        reason: "Unschedulable",
        message: "0/3 nodes are available",
      };
      await app.setPodStatus("web", { conditions: [unscheduled] });
      await app.awaits(/0\/3 nodes are available/);
      assert.match(
        app.events.at(-1).table,
        /^Deployment\/test-\d+\/web\t1 of 1 updated, 0 ready\n {2}pod web-\S+\tPending; 0\/3/,
      );
      await app.setPodStatus("web", {
        conditions: null,
        ...waiting("ImagePullBackOff", 'Back-off pulling image "app:hang"'),
      });
      assert.match(await install, /an image cannot be pulled \(ImagePullBackOff\).*Back-off pulling image "app:hang"/s);
      assert.deepEqual(await app.revisions(), ["1 failed"]);
    });

    test("with failFast off, a crash loop uses the timeout", async () => {
      const app = release({ web: workload("web", { tag: "fail" }) });
      await assert.rejects(
        app.up({ failFast: false, timeout: "3s" }),
        /web is not ready after 3s \(timed out\).*CrashLoopBackOff/s,
      );
    });

    test("a rollback to a revision that crashes fails, and is recorded so", async () => {
      const app = release({ web: workload("web", { tag: TAG }) });
      await app.up({ wait: false, sets: { tag: "fail" } });
      await app.up({ sets: { tag: "2" } });
      await assert.rejects(app.rollback(1), /the rollback failed: .* keeps crashing/);
      assert.deepEqual(await app.revisions(), ["1 superseded", "2 deployed", "3 failed"]);
    });

    test("a hook that Helm deletes when it fails still shows its log and exit code", async () => {
      const annotations = { "helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-failed" };
      const app = release({ hook: batch("migrate", { tag: "fail", log: "no such column", annotations }) });
      assert.match(await failureOf(app.up()), /pre-install.*exit code 1.*log of migrate-\S+\/main:\n +no such column/s);
      assert.equal(await app.get("jobs", "migrate"), undefined);
    });

    test("a Job that restarts in place deletes its pod when it gives up, and its log is shown all the same", async () => {
      const pod = { restartPolicy: "OnFailure", nodeName: "rig" };
      const app = release({
        job: batch("seed", { tag: "hang", log: "no such table", pod, spec: { backoffLimit: 2 } }),
      });
      const install = failureOf(app.up());
      const crashed = (restartCount) => ({
        phase: "Running",
        containerStatuses: [{ ...waiting("CrashLoopBackOff").containerStatuses[0], restartCount }],
      });
      await app.setPodStatus("seed", crashed(1));
      await app.awaits(/1 restarts/);
      await app.setPodStatus("seed", crashed(2));
      // The Job says that it has failed only when its pod has stopped.
      const { metadata } = await eventually(async () => {
        const [each] = (await app.get("pods", "")).items;
        return !each ? { metadata: {} } : each.metadata.deletionTimestamp && each;
      });
      if (metadata.name) await app.kubectl("delete", "pod", metadata.name, "--force", "--ignore-not-found");
      assert.match(await install, /BackoffLimitExceeded.*log of seed-\S+\/main:\n +no such table/s);
      assert.deepEqual((await app.get("pods", "")).items, []);
    });

    test("a deadline that a Deployment missed earlier does not fail the revision that mends it", async () => {
      const web = workload("web", { tag: "hang" }).replace("replicas: 1", "replicas: 1\n  progressDeadlineSeconds: 1");
      const app = release({ web, map: annotatedMap("settings", {}, { tag: `t${TAG}` }) });
      await assert.rejects(app.up({ sets: { tag: "1" } }), /ProgressDeadlineExceeded/);
      const { conditions } = (await app.get("deployments", "web")).status;
      const saidAt = Date.parse(conditions.find(({ type }) => type === "Progressing").lastUpdateTime);
      await eventually(() => Date.now() > saidAt + 2000);
      app.events.length = 0;
      await Promise.all([
        app.up({ sets: { tag: "2" } }),
        app.awaits(/pod web-\S+: Pending/).then(() => app.setPodStatus("web", READY)),
      ]);
    });

    test("a StatefulSet that waits for its old, crashing pod names that pod", async () => {
      const app = release({ db: workload("db", { tag: TAG }).replace("kind: Deployment", "kind: StatefulSet") });
      await assert.rejects(app.up({ sets: { tag: "fail" } }), /keeps crashing/);
      await Promise.all([
        app.up({ sets: { tag: "2" } }),
        app
          .awaits(/old pod db-0: .*CrashLoopBackOff.*or you delete it/)
          .then(() => app.kubectl("delete", "pod", "db-0")),
      ]);
    });

    test("a Job's failed pod is no error while the Job has tries left", async () => {
      const annotations = { "helm.sh/hook": "pre-install" };
      const app = release({ hook: batch("seed", { tag: "hang", annotations, spec: { backoffLimit: 1 } }) });
      const install = app.up();
      await app.setPodStatus("seed", { phase: "Failed" });
      const isNext = ({ status }) => status.phase === "Pending";
      const next = await eventually(async () => (await app.get("pods", "")).items.find(isNext));
      await app.setPodStatus(next.metadata.name, SUCCEEDED);
      await install;
      assert.deepEqual(await app.revisions(), ["1 deployed"]);
    });

    test("a hook that cannot start ends the release, and goes as its policy asks", async () => {
      const annotations = { "helm.sh/hook": "post-install", "helm.sh/hook-delete-policy": "hook-failed" };
      const app = release({ hook: batch("seed", { tag: "hang", annotations, spec: { backoffLimit: 6 } }) });
      const install = failureOf(app.up());
      await app.setPodStatus("seed", waiting("ErrImagePull", "not found"));
      assert.match(await install, /Job\/test-\d+\/seed: an image cannot be pulled/);
      assert.deepEqual([await app.get("jobs", "seed"), await app.revisions()], [undefined, ["1 failed"]]);
    });

    test("what a probe printed is masked in its event, for a Secret that is not the release's too", async () => {
      const container = { envFrom: [{ secretRef: { name: "theirs" } }] };
      const annotations = { "werf.io/show-service-messages": "true" };
      const app = release({ web: workload("web", { tag: "hang", container, annotations }) });
      const install = failureOf(app.up());
      const { name, uid, namespace } = (await app.pod("web")).metadata;
      await app.kubectl("create", "secret", "generic", "theirs", "--from-literal=token=theirs-Qw27");
      await cluster.api.call("POST", `/api/v1/namespaces/${namespace}/events`, {
        metadata: { name: "probe" },
        involvedObject: { kind: "Pod", name, uid, namespace },
        type: "Warning",
        reason: "Unhealthy",
        message: "Liveness probe failed: bad login theirs-Qw27",
      });
      await eventually(() => app.events.some(({ detail }) => /bad login \[secret\]$/.test(detail)));
      await app.setPodStatus("web", waiting("ImagePullBackOff"));
      assert.match(await install, /Liveness probe failed: bad login \[secret\]$/m);
    });

    test("a Job that Kubernetes removes as it fails still fails the release", async () => {
      const app = release({ job: batch("work", { tag: "hang", spec: { ttlSecondsAfterFinished: 0 } }) });
      const install = failureOf(app.up());
      await app.awaits(/not complete/);
      const path = `/apis/batch/v1/namespaces/${app.namespace}/jobs/work`;
      await app.setPodStatus("work", { phase: "Failed" });
      await eventually(async () => (await app.get("jobs", "work")).status.failed);
      await eventually(async () =>
        (await app.get("jobs", "work")).status.conditions?.some(({ type }) => type === "Failed"),
      );
      await cluster.api.call("DELETE", path);
      assert.match(await install, /work: failed: BackoffLimitExceeded/);
    });

    test("--logs follows the new pods, as far as the log annotations allow", async () => {
      const lines = "GET /health\nlistening\ndebug: listening";
      const filters = { "werf.io/log-regex": "listening|GET", "werf.io/log-regex-skip-for-main": "^(debug|GET)" };
      const app = release({
        web: workload("web", { log: lines, annotations: filters, replicas: 2 }),
        quiet: workload("quiet", { log: lines, annotations: { "werf.io/skip-logs": "true" } }),
        hook: batch("hook", {
          log: "migrated",
          annotations: { "helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-succeeded" },
        }),
      });
      await app.up({}, { logs: true });
      const logged = app.events.filter(({ step }) => step === "log").map(({ detail }) => detail.replace(/-\S+\//, "/"));
      assert.deepEqual(logged, ["hook/main: migrated", "web/main: listening"]);
    });

    test("a custom resource that reports failure fails the release, and one that is on its way is waited for", async () => {
      const crd = widgetCrd(
        "watch.test",
        "size: { type: integer }, status: { type: object, x-kubernetes-preserve-unknown-fields: true }",
      );
      const app = release({ widget: widget("watch.test", "status: { phase: Pending }") }, { "crds/widget.yaml": crd });
      const install = failureOf(app.up());
      await app.awaits(/status.phase is Pending/);
      const status = { phase: "Failed", message: "no such disk" };
      await cluster.api.call("PATCH", `/apis/watch.test/v1/namespaces/${app.namespace}/widgets/app`, { status });
      assert.match(await install, /Widget\/test-\d+\/app has failed\n.*status.phase is Failed: no such disk/);
      assert.deepEqual(await app.revisions(), ["1 failed"]);
    });

    test("a claim that binds on first use is awaited only if a pod uses it", async () => {
      const storageClass = {
        metadata: { name: "watch-late" },
        provisioner: "example.test/disk",
        volumeBindingMode: "WaitForFirstConsumer",
      };
      await cluster.api.call("POST", "/apis/storage.k8s.io/v1/storageclasses", storageClass);
      const claim = `apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: data }\n${CLAIM_SPEC.replace("{", "{ storageClassName: watch-late,")}`;
      const app = release({ claim, web: workload("web") });
      await app.up();
      const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
      writeFiles(app.root, chartFiles({ user: batch("user", { tag: "hang", pod: { volumes } }) }));
      await assert.rejects(app.up({ timeout: "2s" }), /PersistentVolumeClaim\/test-\d+\/data: not bound/);
    });

    test("pods that need what a post-install hook makes get an error that says to set wait: false, which works", async () => {
      const container = { envFrom: [{ configMapRef: { name: "late" } }] };
      const app = release({
        web: workload("web", { tag: "hang", container }),
        late: annotatedMap("late", { "helm.sh/hook": "post-install" }),
      });
      await assert.rejects(app.up(), /web needs ConfigMap\/test-\d+\/late, a post-install hook.*set wait: false/s);
      await app.up({ wait: false });
      assert.deepEqual([await app.data("late"), app.events.at(-1).detail], [{ a: "b" }, "revision 2"]);
    });

    test("a post hook runs only once the pods are ready, and a wait that fails names it", async () => {
      const app = release({
        web: workload("web", { tag: "hang" }),
        hook: batch("migrate", { annotations: { "helm.sh/hook": "post-install" } }),
      });
      await assert.rejects(
        app.up({ timeout: "2s" }),
        /hint: if the pods wait for the post-install hook Job\S+migrate, set wait: false/,
      );
      assert.equal(await app.get("jobs", "migrate"), undefined);
    });

    test("a chart's tests pass, or fail with their log", async () => {
      const testJob = (name, tag) =>
        batch(name, { tag, log: `${name} says no`, annotations: { "helm.sh/hook": "test" } });
      const app = release({ map: annotatedMap("app"), good: testJob("good", "1"), bad: testJob("bad", "fail") });
      await app.up();
      const run = (...only) => app.handler.test(app.state, only, app.context());
      assert.deepEqual(await run("good"), ["good"]);
      await assert.rejects(run(), /the test failed.*exit code 1.*bad says no/s);
      await assert.rejects(run("god"), /has no test "god".*did you mean "good"/s);
      assert.deepEqual([await app.revisions(), (await app.status()).state], [["1 deployed"], "deployed"]);
    });
  });

  test("an account that may not read logs gets a note, and still the pod's status", async () => {
    const app = release({ web: workload("web", { tag: "fail", log: "panic" }) });
    await app.kubectl("create", "namespace", app.namespace);
    await app.kubectl("create", "role", "deploy", "--verb=*", "--resource=deployments,replicasets,pods,events,secrets");
    await app.kubectl("create", "rolebinding", "deploy", "--role=deploy", "--user=deployer");
    const message = await withEnv({ SPECWAVE_KUBE_IMPERSONATE_USER: "deployer" }, () => failureOf(app.up()));
    assert.match(message, /keeps crashing.*exit code 2/s);
    assert.doesNotMatch(message, /panic/);
    assert.match(app.notes.join(), /lacks the right get on pods\/log/);
  });

  test("an API server that stops answering is said long before the run gives up", async () => {
    const app = release({ web: workload("web", { tag: "hang" }) });
    const proxy = await startApiProxy(cluster, () => true);
    await withEnv({ SPECWAVE_KUBE_API_SERVER: proxy.server }, async () => {
      const stop = new AbortController();
      const install = failureOf(app.up({}, { signal: stop.signal }));
      await app.awaits(/web/);
      proxy.stop();
      await eventually(() =>
        app.notes.some((note) => /^cannot reach the cluster at .*trying for up to 120s/.test(note)),
      );
      stop.abort();
      assert.match(await install, /interrupted/);
    });
  });

  test("an API server that takes requests and answers none ends the run, and the next run finishes", {
    timeout: 300_000,
  }, async (t) => {
    const app = release({ web: workload("web", { tag: TAG }) });
    const proxy = await startApiProxy(cluster, () => true);
    t.after(() => proxy.stop());
    const kube = { SPECWAVE_KUBE_API_SERVER: proxy.server, SPECWAVE_KUBE_REQUEST_TIMEOUT: "8s" };
    await withEnv(kube, async () => {
      const install = failureOf(app.up({ timeout: "1h", sets: { tag: "hang" } }));
      await app.awaits(/web/);
      proxy.freeze();
      assert.match(await install, /^cannot reach the cluster at \S+: no answer within 8s/);
    });
    await app.up({ sets: { tag: "1" } });
    assert.equal((await app.revisions()).at(-1), "2 deployed");
  });
});
