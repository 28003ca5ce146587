import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLUSTER_TOOLS } from "../../../scripts/rig/cluster.ts";
import { newNamespace } from "../../support/cluster.ts";
import { isolatedEnv, ROOT, specwave, tempProject, writeFiles } from "../../support/project.ts";
import { PULUMI, pulumi, pulumiPath } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";

export const needsCluster = requires(PULUMI, "helm", ...CLUSTER_TOOLS);

export { useCluster } from "../../support/cluster.ts";

const CHART = {
  "chart/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }\n",
  "chart/values.yaml": "{ replicaCount: 1, tag: good, greeting: hello }\n",
  "chart/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data:
  greeting: {{ .Values.greeting | quote }}
  {{- if .Values.random }}
  token: {{ randAlphaNum 12 | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicaCount }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec: { containers: [{ name: app, image: "app:{{ .Values.tag }}" }] }
`,
};

/** A project with one chart and the stack `dev`, whose releases go into a namespace of their own. */
export class Project {
  namespace = newNamespace();

  constructor(cluster, files = {}) {
    this.cluster = cluster;
    this.dir = tempProject({ ...CHART, ...files });
    this.env = { PATH: pulumiPath(), ...(cluster && { KUBECONFIG: cluster.kubeconfig }) };
  }

  /** Writes the stack. `NS` stands for the namespace, and `"secret:x"` for `!secret x`. */
  stack({ defaults, ...rest }) {
    const stack = { defaults: { chart: { name: "./chart" }, timeout: "2m", ...defaults }, ...rest };
    const text = JSON.stringify(stack, null, 2).replaceAll("@NS", `@${this.namespace}`);
    writeFiles(this.dir, { "stacks/dev.yml": text.replaceAll('"secret:', '!secret "') });
    return this;
  }

  /** Runs a command. `text` is all that it printed, with `NS` for the namespace. */
  async run(line, env = {}) {
    const result = await specwave(this.dir, this.words(line), { env: { ...this.env, ...env } });
    return { ...result, text: this.plain(result.stdout + result.stderr) };
  }

  async ok(line, env) {
    const result = await this.run(line, env);
    assert.equal(result.code, 0, result.text);
    return result;
  }

  async fails(line, pattern, env) {
    const result = await this.run(line, env);
    assert.equal(result.code, 1, result.text);
    assert.match(result.text, pattern);
    assert.doesNotMatch(result.text, /^\s+at .*:\d+:\d+/m);
    return result;
  }

  /** Each unit's action, as `diff` gives it. */
  async actions(flags = "") {
    const { changes } = JSON.parse(this.plain((await this.ok(`diff --json ${flags}`)).stdout));
    return Object.fromEntries(changes.map(({ unit, action }) => [unit, action]));
  }

  async pulumi(line, env = {}) {
    const result = await pulumi(this.dir, [...this.words(line), "--stack", "dev"], { env: { ...this.env, ...env } });
    return { ...result, text: this.plain(result.stdout + result.stderr) };
  }

  /** Starts a command as a shell would, in a process group of its own. */
  start(line) {
    const child = spawn(process.execPath, [join(ROOT, "bin", "specwave.js"), ...this.words(line)], {
      cwd: this.dir,
      env: { ...process.env, ...isolatedEnv(), ...this.env },
      detached: true,
    });
    let text = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        text += chunk;
      });
    }
    return {
      text: () => this.plain(text),
      signal: (name) => process.kill(-child.pid, name),
      signalAlone: (name) => child.kill(name),
      ended: once(child, "exit").then(([code]) => code),
    };
  }

  words(line) {
    return line.trim().replaceAll("@NS", `@${this.namespace}`).split(" ");
  }

  plain(text) {
    return text.replace(new RegExp(`\\b${this.namespace}\\b`, "g"), "NS");
  }

  configMap(name, method = "GET") {
    return this.cluster.api.call(method, `/api/v1/namespaces/${this.namespace}/configmaps/${name}`);
  }

  /** Helm's records, oldest first, as `name.vN`. */
  async revisions() {
    const { items } = await this.cluster.api.call("GET", `/api/v1/namespaces/${this.namespace}/secrets`);
    const written = items.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
    return written.map(({ metadata }) => metadata.name.replace("sh.helm.release.v1.", ""));
  }

  /** All that specwave and Pulumi keep in the project. */
  stored() {
    const entries = readdirSync(join(this.dir, ".specwave"), { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    return files.map((file) => readFileSync(file, "utf8")).join("\n");
  }
}

/** The lines of a diff that are added or removed. */
export const changedLines = (diff) =>
  diff.split("\n").flatMap((line) => (/^\s+[-+] /.test(line) ? line.trim().replace(/\s+/g, " ") : []));

/** The starts and ends of whole units in a run's JSON log, in order. */
export function unitEvents({ stderr }) {
  const events = stderr.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  const whole = events.filter(({ step, host }) => !host && ["create", "update", "remove"].includes(step));
  return whole.map(({ unit, outcome }) => `${unit.replace(/^\w+:|@.*/g, "")} ${outcome}`);
}

export async function until(what, holds) {
  for (let tries = 0; tries < 1200; tries++) {
    if (await holds()) return;
    await sleep(100);
  }
  assert.fail(`gave up waiting until ${what}`);
}

export const SLEEPER = "#!/bin/sh\nexec sleep infinity\n";

export const mainPid = async (host, name) => (await host.run(`systemctl show -p MainPID --value ${name}`)).trim();
