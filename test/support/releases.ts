import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { CLUSTER_TOOLS } from "../../scripts/rig/cluster.ts";
import { findTool, toolPath } from "../../scripts/tools/find.ts";
import { exec, shellQuote } from "../../src/core/exec.ts";
import { buildPlan } from "../../src/plan/build.ts";
import { stackFromConfig } from "../../src/plan/load.ts";
import { releaseHandler as handler } from "../../src/releases/deploy/handler.ts";
import { newNamespace, useCluster as useBareCluster } from "./cluster.ts";
import { isolatedEnv, tempProject } from "./project.ts";
import { TestUnit } from "./unit.ts";

export const RELEASE_TOOLS = ["helm", "kubectl", ...CLUSTER_TOOLS];

/** Sets variables of this process, and gives a function that puts them back. `undefined` unsets. */
export function setEnv(variables) {
  const earlier = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return () => void setEnv(earlier);
}

/** Runs `work` as a run of its own, with these variables. */
export async function withEnv(variables, work) {
  await handler.close();
  const restore = setEnv(variables);
  try {
    return await work();
  } finally {
    restore();
    await handler.close();
  }
}

/** Gives the enclosing suite a cluster, which this process's KUBECONFIG then names. */
export function useCluster(options) {
  after(() => handler.close());
  const cluster = useBareCluster(options);
  before(() => void setEnv({ ...isolatedEnv(), KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: tempProject() }));
  return cluster;
}

/** The cluster has no volumes, and Helm waits for a claim to be bound. This marks each one so. */
export function useBoundClaims(cluster) {
  let timer;
  async function bind() {
    const { items } = await cluster.api.call("GET", "/api/v1/persistentvolumeclaims");
    for (const { metadata } of items.filter(({ status }) => status.phase !== "Bound")) {
      const path = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}/status`;
      await cluster.api.call("PATCH", path, { status: { phase: "Bound" } });
    }
  }
  before(() => {
    // The last look may come when the cluster has stopped.
    timer = setInterval(() => bind().catch(() => {}), 200);
  });
  after(() => clearInterval(timer));
}

export async function runTool(name, args, options) {
  const { code, stdout, stderr } = await exec(findTool(name), args, options);
  assert.equal(code, 0, stderr);
  return stdout;
}

/** With `env`, each Helm process is noted: `calls()` gives their arguments, and `commands()` the first of each. */
export function spyOnHelm() {
  const folder = tempProject({ log: "" });
  const script = `#!/bin/sh\necho "$*" >>${shellQuote(join(folder, "log"))}\nexec ${shellQuote(findTool("helm"))} "$@"\n`;
  writeFileSync(join(folder, "helm"), script, { mode: 0o755 });
  const calls = () => readFileSync(join(folder, "log"), "utf8").split("\n").filter(Boolean);
  return {
    env: { PATH: folder + delimiter + toolPath() },
    calls,
    commands: () => calls().map((call) => call.split(" ")[0]),
  };
}

export async function eventually(check) {
  for (const deadline = Date.now() + 120_000; ; await sleep(100)) {
    const result = await check();
    if (result) return result;
    assert.ok(Date.now() < deadline, `it never came true: ${check}`);
  }
}

/** Statuses for `setPodStatus`. */
export const READY = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
export const SUCCEEDED = { phase: "Succeeded" };

const GROUPS = { deployments: "apis/apps/v1", replicasets: "apis/apps/v1", jobs: "apis/batch/v1" };

/** One release, `app`, in a namespace of its own. */
export class TestRelease extends TestUnit {
  constructor(cluster, files, { name = "app", namespace = newNamespace(), id, root, stack = "test" } = {}) {
    const identity = id ?? `${name}@${namespace}`;
    super(handler, { project: "project", stack, unit: `release:${identity}` }, root ?? tempProject(files), {
      user: "tester",
    });
    Object.assign(this, { cluster, name, namespace, stack, id: identity });
  }

  /** The same release under another spelling or stack, or another in the same namespace, with no state. */
  twin(options = {}) {
    const { name, namespace, root } = this;
    return new TestRelease(this.cluster, {}, { name, namespace, root, ...options });
  }

  /** `fields` are the release's, as in a stack; `repositories` are the stack's. */
  async plan({ repositories, ...fields } = {}) {
    const config = { repositories, releases: { [this.id]: { chart: { name: "./chart" }, timeout: "3m", ...fields } } };
    const target = { root: this.root, name: this.stack, file: "stacks/test.ts", kind: "script" };
    return (await buildPlan(stackFromConfig(config, target))).units[0];
  }

  async preview(fields, options) {
    return handler.renderSnapshot(await this.plan(fields), this.view, this.context(options));
  }

  async discover(fields) {
    return handler.findExisting(await this.plan(fields), this.context());
  }

  /** What a diff would say besides its lines. */
  async effects(fields, options) {
    const [unit, context] = [await this.plan(fields), this.context(options)];
    await handler.physicalId(unit, context);
    const before = this.view ?? (await handler.findExisting(unit, context))?.snapshot ?? {};
    return handler.effects(
      unit,
      this.state,
      { before, after: await handler.renderSnapshot(unit, this.view, context) },
      context,
    );
  }

  async up(fields, options) {
    return this.deploy(await this.plan(fields), options);
  }

  async apply(fields, options) {
    return this.force(await this.plan(fields), options);
  }

  refresh = (options) => this.readLive(options);
  history = () => handler.history(this.state, this.context());
  forget = () => handler.forget(this.state, undefined, this.context());

  key = (kind, name = this.name) => `${kind}/${this.namespace}/${name}`;
  helm = (...args) => runTool("helm", ["--namespace", this.namespace, ...args], { cwd: this.root });
  kubectl = (...args) => runTool("kubectl", ["--namespace", this.namespace, ...args]);

  /** An object of the namespace, or with `""` for a name their list. */
  get(resource, name = this.name) {
    const group = GROUPS[resource] ?? "api/v1";
    return this.cluster.api.call("GET", `/${group}/namespaces/${this.namespace}/${resource}/${name}`);
  }

  /** Waits for a pod whose name starts so, and gives it. */
  pod(prefix) {
    return eventually(async () =>
      (await this.get("pods", "")).items.find(({ metadata }) => metadata.name.startsWith(prefix)),
    );
  }

  /** Writes the status of such a pod, as a kubelet would. The pod must be one that hangs. */
  async setPodStatus(prefix, status) {
    const { name } = (await this.pod(prefix)).metadata;
    await this.cluster.api.call("PATCH", `/api/v1/namespaces/${this.namespace}/pods/${name}/status`, { status });
  }

  /** Ends when a `wait` event has matched. */
  awaits(pattern) {
    return eventually(() => this.events.some(({ step, detail }) => step === "wait" && pattern.test(detail)));
  }

  async data(name) {
    return (await this.get("configmaps", name))?.data;
  }

  /** As `["1 superseded", "2 deployed"]`, from Helm's storage objects. */
  async revisions(resource = "secrets") {
    const { items } = await this.get(resource, `?labelSelector=owner%3Dhelm,name%3D${this.name}`);
    const labels = items.map(({ metadata }) => metadata.labels).sort((a, b) => a.version - b.version);
    return labels.map(({ version, status }) => `${version} ${status}`);
  }
}

/** The lines that a diff of two texts would remove and add. */
export function changedLines(before = "", after = "") {
  const only = (text, other, sign) => {
    const others = other.split("\n");
    return text.split("\n").flatMap((line) => (others.includes(line) ? [] : [`${sign} ${line.trim()}`]));
  };
  return [...only(before, after, "-"), ...only(after, before, "+")];
}

/** The same over two views. */
export function changes(before, after) {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return keys.flatMap((key) => changedLines(before[key], after[key]));
}
