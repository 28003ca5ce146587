import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { Cluster, Platform, Release, Service, Task } from "../../src/components/index.ts";
import { secret } from "../../src/index.ts";
import { unwrapSecret } from "../../src/model/resource.ts";
import { openStack } from "../../src/plan/build.ts";
import { PartlyKnownStack } from "../../src/plan/inputs/build.ts";
import { Unknown } from "../../src/plan/inputs/values.ts";
import { stackFromConfig } from "../../src/plan/load.ts";
import { tempProject } from "../support/project.ts";

const root = tempProject({
  "Pulumi.yaml": "name: shop\n",
  "chart/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }\n",
});
process.chdir(root);
const chart = { name: "./chart" };

const registered = new Map();
await pulumi.runtime.setMocks({
  call: () => ({}),
  newResource({ type, name, inputs }) {
    registered.set(`${type.replace("specwave:", "")} ${name}`, inputs);
    return { id: name, state: { ...inputs, __digest: `digest of ${name}`, stdout: `output of ${name}` } };
  },
});

async function inputsOf(resource) {
  for (let tries = 0; tries < 600 && !registered.has(resource); tries++) await sleep(50);
  return registered.get(resource);
}
const unitOf = async (resource) => JSON.parse(unwrapSecret((await inputsOf(resource)).unit));
const resolved = (output) => new Promise((resolve) => output.apply(resolve));

/** Pulumi would end the program with this error. */
function errorOf(component) {
  return component.getData().then(
    () => assert.fail("it was accepted"),
    ({ message }) => message,
  );
}

test("a component registers its arguments, without any that may be a secret", async () => {
  process.env.DEPLOY_TOKEN = "from-the-environment";
  new Release("shown@app", {
    chart,
    repositories: { own: { url: "https://charts.example.com", username: "me", password: "plain" } },
    values: [{ values: { env: [{ name: "DB_PASSWORD", value: "plain" }] } }],
    sets: {
      replicaCount: 3,
      tag: pulumi.output("v2"),
      marked: secret("marked"),
      output: pulumi.secret("output"),
      "db.password": "plain",
      url: "postgres://app:plain@db/main",
      header: "Bearer from-the-environment",
    },
  });
  assert.deepEqual(await inputsOf("index:Release shown@app"), {
    chart,
    repositories: { own: { url: "https://charts.example.com", username: "me" } },
    values: [{ values: { env: [{ name: "DB_PASSWORD" }] } }],
    sets: { replicaCount: 3, tag: "v2" },
  });
  new Service("shown", {
    hosts: { a: { address: "127.0.0.1" } },
    secrets: { A: "plain" },
    environments: "API_KEY=plain\n",
  });
  assert.deepEqual(await inputsOf("index:Service shown"), { hosts: { a: { address: "127.0.0.1" } }, secrets: {} });
});

test("a reference needs no lookup: it works across an await, and into a Platform", async () => {
  const platform = new Platform("platform", { releases: { "inner@app": { chart } } });
  const first = new Task("first", { run: "true" });
  await sleep(20);
  new Task("second", { run: "true", needs: [first, platform.release("inner@app")] });
  const { needs } = await unitOf("unit:Task second");
  assert.deepEqual(
    needs.map(({ unit }) => unit),
    ["task:first", "release:inner@app"],
  );
  assert.deepEqual(Object.keys((await inputsOf("unit:Task second")).after), ["release:inner@app", "task:first"]);
  assert.equal(await resolved(first.stdout), "output of first");
  assert.match(
    await errorOf(new Task("third", { run: "true", needs: [{ unit: "task:first" }] })),
    /needs\[0\] is not a release/,
  );
});

test("a unit that is made after another has matched its labels is an error", async () => {
  new Task("after-all", { run: "true", needs: { matchLabels: { tier: "late" } } });
  await inputsOf("unit:Task after-all");
  const message = await errorOf(new Task("late", { run: "true", labels: { tier: "late" } }));
  assert.match(
    message,
    /graph.test.[jt]s:\d+: task late has the labels that task after-all \(.*\) needs, but is made too late/,
  );
});

test("a service that waits for an input cannot write another's file differently", async () => {
  const spec = (name, content) => ({ name, cli: true, files: { "/etc/shared.conf": { content } } });
  const stack = ({ inputs }) => ({
    services: { hosts: { a: {} }, specs: [spec("one", "plain"), spec("two", inputs.text)] },
  });
  const platform = new Platform("clashing", stack, { inputs: { text: pulumi.output("other") } });
  assert.match(await errorOf(platform), /\/etc\/shared.conf/);
});

test("services that stand alone cannot undo each other's work on one machine", async () => {
  const on = (address, content = "same") => ({
    hosts: { vm: { address } },
    cli: true,
    files: { "/etc/both": { content } },
  });
  new Service("twin-eu", { service: "twin", ...on("127.0.0.2") });
  new Service("twin-us", { service: "twin", ...on("127.0.0.3", "other") });
  new Service("sharer", on("127.0.0.2"));
  for (const name of ["twin-eu", "twin-us", "sharer"]) assert.ok(await inputsOf(`unit:Service ${name}`));
  assert.match(
    await errorOf(new Service("twin-again", { service: "twin", ...on("127.0.0.2") })),
    /services twin-eu and twin-again are both twin on the host vm/,
  );
  await sleep(0);
  assert.match(await errorOf(new Service("rival", on("127.0.0.3"))), /twin-us and rival both write \/etc\/both/);
});

test("a transform may read a component's arguments, and cannot change them", async () => {
  const seen = [];
  const reading = ({ type, props }) => void (type.endsWith("index:Task") && seen.push(props.run));
  new Task(
    "read",
    { run: "true" },
    { transformations: [reading, ({ props, opts }) => ({ props: { ...props }, opts })] },
  );
  assert.deepEqual([(await unitOf("unit:Task read")).run, seen], ["true", ["true"]]);
  const changing = ({ props, opts }) => ({ props: { ...props, run: "false" }, opts });
  const changed = new Task("changed", { run: "true" }, { transformations: [changing] });
  assert.match(await errorOf(changed), /changed: a transform changes its arguments/);
});

test("what is made from an instance's secret Output is a secret, and so is a short port", async () => {
  const service = new Service("pool", {
    hosts: { pool: {} },
    ports: { http: pulumi.secret(81) },
    instances: { a: { token: pulumi.secret("hunter22") } },
    environments: { T: "{{ instance.token | b64encode }}" },
  });
  const { hosts } = await unitOf("unit:Service pool");
  const { text, secrets } = hosts[0].files.find(({ role }) => role === "environment").content;
  assert.match(text.slice(...secrets[0]), /aHVudGVyMjI=/);
  assert.equal(await pulumi.isSecret(service.ports), true);
});

test("an input that no placeholder fits hides the lines of no other unit", async () => {
  const late = new Unknown(["version"], false);
  const releases = { pinned: { chart: { name: "./chart", version: late } }, told: { chart, sets: { version: late } } };
  const target = { root, name: "dev", file: "index.ts", kind: "typescript" };
  const stack = new PartlyKnownStack({ releases }, (filled) => openStack(stackFromConfig(filled, target)));
  const [pinned, told] = await Promise.all(["pinned", "told"].map((id) => stack.build(`release:${id}`, ["version"])));
  assert.deepEqual([pinned.unit, told.unit.values.json], [undefined, { version: "specwave-unknown" }]);
});

test("a secret command reaches the shell in a variable", async () => {
  new Task("quiet", { run: pulumi.secret("login hunter22") });
  const { create, environment } = await inputsOf("command:local:Command quiet");
  assert.doesNotMatch(JSON.stringify([create, await inputsOf("index:Task quiet")]), /hunter22/);
  assert.deepEqual(unwrapSecret(environment), { SPECWAVE_COMMAND: "login hunter22" });
});

test("a wrong value or option is an error that names it, and never quotes a secret", async () => {
  const kubeconfig = {
    contexts: [{ name: "a", context: { cluster: "a" } }],
    clusters: [{ name: "a", cluster: {} }],
  };
  const key = pulumi.secret("/home/me/hunter22");
  const cases = [
    [new Cluster("path", { kubeconfig: key }), /cluster path: `kubeconfig` is not a kubeconfig/],
    [new Cluster("none", { kubeconfig }), /`kubeconfig` has no current context\n.*one of: a/],
    [new Cluster("other", { kubeconfig, context: "b" }), /`context` is not in the kubeconfig/],
    [new Service("key", { hosts: { a: { privateKey: key } } }), /hosts.a.privateKey is not a private key/],
    [new Service("host-key", { hosts: { a: { hostKey: key } } }), /hosts.a.hostKey is not a public key/],
    [new Service("address", { hosts: { a: { address: key } } }), /ansible_host is refused: "\[secret\]"/],
    [new Service("hosts", { hosts: pulumi.output({}) }), /`hosts` cannot be an Output/],
    [new Release("hooked", { chart }, { hideDiffs: ["sets"] }), /the option `hideDiffs` is not supported/],
    [
      new Release("piped", { chart, postRenderer: ["sign", key] }),
      /postRenderer\[1\] is a secret, but would be on a command line/,
    ],
    [
      new Release("cloned", { chart: { name: "git+file:///charts//app", version: key } }),
      /chart.version is a secret, but would be on a command line/,
    ],
    [new Release("named", { chart, release: pulumi.output("api") }), /`release` cannot be an Output/],
    [new Service("named", { hosts: { a: {} }, service: pulumi.output("api") }), /`service` cannot be an Output/],
    [new Task("named", { run: "true", release: "api" }), /unknown field "release"/],
    [new Task("placed", { run: "true", cluster: {} }), /only a Release takes a `cluster`/],
    [new Platform("placed", {}, { cluster: {} }), /the option `cluster` is not supported/],
    [new Platform("ignoring", {}, { ignoreChanges: ["releases"] }), /the option `ignoreChanges` is not supported/],
    [
      new Platform("lacking", ({ inputs }) => ({ tasks: { a: { run: inputs.command } } })),
      /reads inputs.command, which the program does not give/,
    ],
  ];
  const messages = await Promise.all(cases.map(([component]) => errorOf(component)));
  for (const [index, message] of messages.entries()) {
    assert.match(message, cases[index][1]);
    assert.doesNotMatch(message, /hunter22/);
  }
});
