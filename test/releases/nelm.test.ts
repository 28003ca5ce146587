import assert from "node:assert/strict";
import { createCipheriv } from "node:crypto";
import { test } from "node:test";
import { asksForRetries, budgetOf, ErrorCount } from "../../src/releases/deploy/watch/failures.ts";
import { NelmAnnotations } from "../../src/releases/nelm/annotations.ts";
import { checkAnnotations } from "../../src/releases/nelm/check.ts";
import { customLackOf } from "../../src/releases/nelm/status.ts";
import { refuseSecretValues } from "../../src/releases/preview/secret-values.ts";
import { setEnv } from "../support/releases.ts";
import { planOf, problemsOf } from "../support/stacks.ts";

const object = (name, annotations, rest = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, annotations },
  ...rest,
});
const check = (bodies, role = "object") =>
  checkAnnotations(
    { objects: bodies.map((body) => ({ body, role })), namespace: "ns", holdsData: ({ kind }) => kind === "Namespace" },
    {},
  );

test("an annotation that has no effect here, is misspelt or has a bad value is refused by name", async () => {
  const refused = {
    "werf.io/deploy-on": ["pre-install", /is not supported/],
    "werf.io/ownership": ["anyone", /is not supported/],
    "werf.io/delete-propagation": ["Orphan", /is not supported/],
    "werf.io/delete-dependency-db": ["state=absent,name=db", /is not supported/],
    "werf.io/replicas-on-creation": ["2", /is not supported/],
    "werf.io/wieght": ["1", /did you mean "werf.io\/weight"/],
    "db.external-dependency.werf.io/name": ["ns", /did you mean "db.external-dependency.werf.io\/namespace"/],
    "werf.io/weight": ["canary", /must be a whole number/],
    "werf.io/deploy-dependency-db": ["name=db", /must be state=ready/],
    "werf.io/delete-policy": ["sometimes", /must be a list of/],
    "werf.io/log-regex-for-main": ["(?=canary)", /must be a regular expression/],
    "werf.io/no-activity-timeout": ["4", /must be a duration/],
  };
  for (const [key, [value, pattern]] of Object.entries(refused)) {
    const { message } = await check([object("a", { [key]: value })]).catch((error) => error);
    assert.ok(message.startsWith(`ConfigMap/ns/a: ${key} `) && !message.includes("canary"), message);
    assert.match(message, pattern);
  }
  await assert.rejects(
    check([object("a", { "werf.io/delete-policy": "succeeded" }, { kind: "Namespace" })]),
    /holds data/,
  );
  await assert.rejects(
    check([object("a", { "werf.io/resource-policy": "skip-update" })], "hook"),
    /skip-update is not supported on a hook/,
  );
  const unawaited = { "werf.io/track-termination-mode": "NonBlocking" };
  await assert.rejects(
    check([object("a", { ...unawaited, "helm.sh/hook-delete-policy": "hook-succeeded" })], "hook"),
    /hook-succeeded is not supported beside/,
  );
  await assert.rejects(
    check([object("a", { ...unawaited, "werf.io/delete-policy": "failed" })]),
    /failed is not supported beside/,
  );
  await assert.rejects(
    check([object("a", { "db.external-dependency.werf.io": "v1:Secret:db" })], "crd"),
    /db.external-dependency.werf.io is not supported in crds/,
  );
  assert.deepEqual(await check([object("a", { "werf.io/ownership": "release", "project.werf.io/name": "shop" })]), []);
});

test("objects that wait for each other are refused, and a dependency on nothing is a note", async () => {
  const needing = (name, other) => object(name, { "werf.io/deploy-dependency-x": `state=ready,name=${other}` });
  await assert.rejects(
    check([needing("a", "b"), needing("b", "a"), needing("c", "a")]),
    /ConfigMap\/ns\/a -> ConfigMap\/ns\/b -> ConfigMap\/ns\/a/,
  );
  assert.match((await check([needing("a", "nobody")]))[0], /werf.io\/deploy-dependency-x names no object/);
  const notesWith = (event) => check([needing("a", "hook"), object("hook", { "helm.sh/hook": event })]);
  assert.deepEqual([(await notesWith("pre-install")).length, (await notesWith("post-install")).length], [0, 1]);
});

test("a custom resource is ready, on its way or failed by the first rule that fits", () => {
  const verdict = (status, apiVersion = "example.test/v1", kind = "Widget") => {
    const lack = customLackOf({ apiVersion, kind, metadata: { name: "a", generation: 2 }, status });
    return lack ? (lack.hasFailed ? "failed" : "pending") : "ready";
  };
  const conditions = (type, status) => ({ conditions: [{ type, status }] });
  assert.equal(verdict(undefined), "ready");
  assert.equal(verdict({ phase: "Unheard-of" }), "ready");
  assert.equal(verdict({ state: "IN_PROGRESS" }), "pending");
  assert.equal(verdict({ health: "Error" }), "failed");
  assert.equal(verdict({ phase: "Failed", observedGeneration: 1 }), "pending");
  assert.equal(verdict({ phase: "Failed", ...conditions("Available", "True") }), "ready");
  assert.equal(verdict(undefined, "cert-manager.io/v1", "Certificate"), "pending");
  assert.equal(verdict(conditions("Ready", "False"), "external-secrets.io/v1", "ExternalSecret"), "failed");
});

const APPLIED = Date.parse("2026-01-01T12:00:00Z");
const after = (seconds) => new Date(APPLIED + seconds * 1000).toISOString();
const DEPLOYMENT = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", uid: "web" },
  spec: { replicas: 1 },
};

/** Gives a function that takes one look at a pod's only container, and gives the errors so far. */
function counter({ born = 1, annotations, isLenient = false, isRetry = false } = {}) {
  const nelm = new NelmAnnotations(object("web", annotations), {});
  const errors = new ErrorCount({ nelm, sinceMs: APPLIED, isLenient, isRetry });
  return (container, events = [], seconds = 0) => {
    const metadata = { name: "pod", uid: "pod", creationTimestamp: after(born) };
    const spec = { containers: [{ name: "main", readinessProbe: {} }] };
    const pod = { kind: "Pod", metadata, spec, status: { containerStatuses: [{ name: "main", ...container }] } };
    errors.take(DEPLOYMENT, { pods: [pod], owners: [DEPLOYMENT] }, events, APPLIED + seconds * 1000);
    return errors.total;
  };
}
const FOR_NELM = { annotations: { "werf.io/weight": "1" } };
const waiting = (reason, restartCount = 0) => ({ restartCount, state: { waiting: { reason } } });
const event = (uid, reason, message, count, first, last = first) => {
  return {
    uid: reason,
    subject: { uid },
    reason,
    message,
    count,
    firstMs: APPLIED + first * 1000,
    lastMs: APPLIED + last * 1000,
  };
};

test("errors are counted once each, and only since the object was applied", () => {
  const fresh = counter();
  assert.deepEqual(
    [1, 1, 2].map((restarts) => fresh(waiting("CrashLoopBackOff", restarts))),
    [1, 1, 2],
  );
  const old = counter({ born: -600 });
  assert.deepEqual(
    [50, 50, 51].map((restarts) => old(waiting("CrashLoopBackOff", restarts))),
    [0, 0, 1],
  );
  const pulling = counter();
  assert.deepEqual(
    [0, 5, 10].map((seconds) => pulling(waiting("ErrImagePull"), [], seconds)),
    [1, 1, 2],
  );
  assert.equal(counter()(waiting("CreateContainerConfigError"), [event("pod", "FailedScheduling", "", 9, 1)]), 0);
  assert.equal(counter(FOR_NELM)({}, [event("web", "FailedCreate", "quota", 4, 1)]), 4);
  assert.equal(
    counter(FOR_NELM)({}, [
      event("web", "FailedCreate", "quota", 40, -600, -60),
      event("web", "FailedDelete", "", 4, 1),
    ]),
    0,
  );
  assert.equal(counter()({ restartCount: 2 }, [event("pod", "Unhealthy", "Liveness probe failed", 6, 1)]), 2);
});

test("a pod that the same revision left gets one more start, and any other old pod one more pull", () => {
  const retried = counter({ born: -600, isRetry: true });
  assert.deepEqual(
    [0, 5, 10].map((seconds) => retried(waiting("CrashLoopBackOff", 4), [], seconds)),
    [0, 0, 4],
  );
  const old = counter({ born: -600 });
  const pulls = (count, last) => [event("pod", "Failed", 'Failed to pull image "a"', count, -600, last)];
  assert.deepEqual(
    [old(waiting("ImagePullBackOff"), pulls(7, -30)), old(waiting("ImagePullBackOff"), pulls(7, -30), 200)],
    [0, 0],
  );
  assert.equal(old(waiting("ImagePullBackOff"), pulls(8, 270), 280), 1);
});

test("a readiness probe counts only after its grace, and not for a chart that was not written for nelm", () => {
  const failing = (count, last) => [event("pod", "Unhealthy", "Readiness probe failed: 503", count, 2, last)];
  const look = counter(FOR_NELM);
  assert.deepEqual([look({}, failing(3, 22)), look({}, failing(4, 32)), look({}, failing(5, 42))], [0, 1, 2]);
  assert.equal(
    counter({ annotations: { "werf.io/ignore-readiness-probe-fails-for-main": "5m" } })({}, failing(9, 90)),
    0,
  );
  assert.equal(counter()({}, failing(9, 90)), 0);
});

test("a plain workload may be refused its pods for a while, and a refusal that has passed is no error", () => {
  const refused = [event("web", "FailedCreate", "quota", 12, 2, 9)];
  const errorsOf = (look) => [10, 60, 100].map((seconds) => look({}, refused, seconds));
  assert.deepEqual(errorsOf(counter()), [0, 0, 12]);
  assert.deepEqual(errorsOf(counter({ born: 10 })), [0, 0, 0]);
});

test("a Job's container may crash only if the Job says how often, and says nothing to nelm", () => {
  const errorsOf = (spec, annotations) => {
    const job = object("job", annotations, { kind: "Job", spec });
    const nelm = new NelmAnnotations(job, {});
    const errors = new ErrorCount({ nelm, sinceMs: APPLIED, isLenient: false, mayRetry: asksForRetries(job) });
    const pod = {
      metadata: { uid: "pod", creationTimestamp: after(1) },
      spec: { restartPolicy: "OnFailure" },
      status: { containerStatuses: [{ name: "main", ...waiting("CrashLoopBackOff", 2) }] },
    };
    errors.take(job, { pods: [pod], owners: [job] }, [], APPLIED);
    return errors.total;
  };
  const limited = { backoffLimit: 6 };
  assert.deepEqual([errorsOf(limited), errorsOf({}), errorsOf(limited, { "werf.io/weight": "1" })], [0, 2, 2]);
});

test("the budget is one error for each replica, and none for a Job whatever it says", () => {
  const budget = (live, allowed) =>
    budgetOf(
      live,
      new NelmAnnotations(object("a", allowed && { "werf.io/failures-allowed-per-replica": allowed }), {}),
    );
  const three = { ...DEPLOYMENT, spec: { replicas: 3 } };
  assert.deepEqual([budget(three), budget(three, "2"), budget(three, "0"), budget({ kind: "Job" }, "5")], [3, 6, 0, 0]);
});

const KEY = "00112233445566778899aabbccddeeff";

/** As `nelm chart secret values-file encrypt` writes a value. */
function encrypted(text) {
  const iv = Buffer.alloc(16, 7);
  const cipher = createCipheriv("aes-128-cbc", Buffer.from(KEY, "hex"), iv);
  return Buffer.concat([Buffer.from([16, 0]), iv, cipher.update(text), cipher.final()]).toString("hex");
}

test("a chart's secret-values.yaml is decrypted beneath the release's values, and without its key nothing builds", async (t) => {
  const files = (fields = "") => ({
    "chart/secret-values.yaml": `\uFEFFdb:\r\n  password: ${encrypted("pässword")}\r\n  user: ${encrypted("root")}\r\n  none:\r\n`,
    "stacks/dev.yml": `releases: { api: { chart: { name: ./chart }, sets: { db.user: app }${fields} } }`,
  });
  t.after(setEnv({ NELM_SECRET_KEY: undefined, WERF_SECRET_KEY: undefined, WERF_HOME: "/nonexistent" }));
  assert.match((await problemsOf(files()))[0], /secret-values.yaml.* its key is not set \(set NELM_SECRET_KEY/);
  assert.match((await problemsOf(files(", werfAnnotations: false")))[0], /its key is not set/);
  setEnv({ NELM_SECRET_KEY: KEY.replace("00", "ff") });
  assert.match((await problemsOf(files()))[0], /secret-values.yaml:2 this value does not decrypt/);
  setEnv({ NELM_SECRET_KEY: `${KEY}\n` });
  const { json, secrets } = (await planOf(files())).units[0].values;
  assert.deepEqual([json, secrets[0]], [{ db: { user: "app", password: "pässword", none: null } }, ["db", "password"]]);
});

test("a secret-values.yaml that is sops', or whose values the release gives, needs no key", async () => {
  const valuesOf = async (text, values) => {
    const stack = JSON.stringify({ releases: { api: { chart: { name: "./chart" }, values } } });
    return (await planOf({ "chart/secret-values.yaml": text, "stacks/dev.yml": stack })).units[0].values.json;
  };
  assert.deepEqual(await valuesOf("db: { password: plain }\n", ["chart/secret-values.yaml"]), {
    db: { password: "plain" },
  });
  assert.deepEqual(await valuesOf("password: ENC[AES256_GCM]\nsops: { version: 3.9.0 }\n", []), {});
});

test("a chart whose secret values were not decrypted is refused, until the release gives each of them", () => {
  const text = `db: { password: ${encrypted("a")}, user: ${encrypted("b")}, none: null }\ntoken: ${encrypted("c")}\n`;
  const files = new Map([["secret-values.yaml", Buffer.from(text)]]);
  const refuse = (json) => refuseSecretValues({ values: { json }, werfAnnotations: false }, { files });
  assert.throws(() => refuse({ db: { user: "app" } }), /has db.password(,| and) token, which the release does not get/);
  assert.doesNotThrow(() => refuse({ db: null, token: "mine" }));
});
