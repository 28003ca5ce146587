// Has another checkout deploy test/cases/ac92a71/project, and saves beside that folder all that it stored.
//   npx tsx scripts/oracles/make-stored-files.ts BUILT-CHECKOUT
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { exec } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";
import { startCluster } from "../rig/cluster.ts";
import { sshConfigFor, startHost } from "../rig/host.ts";
import { toolPath } from "../tools/find.ts";

interface KubeObject {
  readonly metadata: { readonly uid: string };
}

const CLI = resolve(process.argv[2] ?? ".", "bin", "specwave.js");
const CASE = join(packageRoot(), "test", "cases", "ac92a71");
const COLLECTIONS = ["api/v1/configmaps", "api/v1/secrets", "apis/apps/v1/deployments"];
const HOST_FILES = "/etc/worker /etc/systemd/system/worker.service /var/lib/specwave";

const work = mkdtempSync(join(tmpdir(), "specwave-stored-"));
const [cluster, host] = await Promise.all([startCluster(), startHost()]);

function copyProject(name: string): string {
  const project = join(work, name);
  cpSync(join(CASE, "project"), project, { recursive: true });
  writeFileSync(join(project, "ssh_config"), sshConfigFor(host));
  return project;
}

async function specwave(cwd: string, line: string, expected = 0): Promise<void> {
  const env = {
    PATH: [toolPath(), join(packageRoot(), "scripts", "rig", "bin")].join(delimiter),
    KUBECONFIG: cluster.kubeconfig,
    PULUMI_HOME: join(work, "pulumi"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: "throwaway",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    USER: "tester",
  };
  const { code, stdout, stderr } = await exec(process.execPath, [CLI, ...line.split(" ")], { cwd, env });
  assert.equal(code, expected, stdout + stderr);
}

function edit(file: string, from: string, to: string): void {
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

const saveJson = (name: string, data: unknown): void =>
  writeFileSync(join(CASE, name), `${JSON.stringify(data, null, 2)}\n`);

async function saveState(project: string, name: string): Promise<void> {
  const system = await cluster.api.call<KubeObject>("GET", "/api/v1/namespaces/kube-system");
  const text = readFileSync(join(project, ".specwave/state/.pulumi/stacks/specwave/dev.json"), "utf8")
    .replaceAll(cluster.server, () => "$SERVER")
    .replaceAll(String(system?.metadata.uid), () => "$UID");
  // Pulumi notes where in the program each resource was made, as a path of this machine.
  const isPosition = (key: string): boolean => key === "sourcePosition" || key === "stackTrace";
  saveJson(
    name,
    JSON.parse(text, (key, value) => (isPosition(key) ? undefined : value)),
  );
}

/** Each collection's objects, by its path, without what the API server gives a new object. */
async function saveCluster(): Promise<void> {
  const saved: Record<string, unknown[]> = {};
  for (const collection of COLLECTIONS) {
    const path = `/${collection.replace("v1/", "v1/namespaces/upgraded/")}`;
    const { items = [] } = (await cluster.api.call<{ items: KubeObject[] }>("GET", path)) ?? {};
    saved[path] = items.map((item) => ({
      ...item,
      metadata: { ...item.metadata, uid: undefined, resourceVersion: undefined, creationTimestamp: undefined },
      status: undefined,
    }));
  }
  saveJson("cluster.json", saved);
}

/** Folders come before what they hold, and have no `text`. */
async function saveHost(): Promise<void> {
  const entries = [];
  for (const line of (await host.run(`find ${HOST_FILES} -printf '%p %y %m %u:%g\\n' | sort`)).trim().split("\n")) {
    const [path, type, mode, owner] = line.split(" ");
    entries.push({ path, mode, owner, text: type === "f" ? await host.run(`cat ${path}`) : undefined });
  }
  saveJson("host.json", entries);
}

async function saveSoundStack(): Promise<void> {
  const project = copyProject("sound");
  edit(join(project, "worker.yml"), "LEVEL: info", "LEVEL: debug");
  await specwave(project, "up --yes");
  edit(join(project, "worker.yml"), "LEVEL: debug", "LEVEL: info");
  await specwave(project, "build --output plan");
  await specwave(project, "up --yes --plan plan");
  await specwave(project, "diff --detailed-exitcode");
  rmSync(join(CASE, "plan"), { recursive: true, force: true });
  cpSync(join(project, "plan"), join(CASE, "plan"), { recursive: true });
  await Promise.all([saveState(project, "state.json"), saveCluster(), saveHost()]);
}

async function saveDamagedStack(): Promise<void> {
  const project = copyProject("damaged");
  const needing = (name: string, fields: object): void => {
    const releases = {
      [`${name}@damaged`]: fields,
      "web@damaged": { needs: { releases: { [`${name}@damaged`]: {} } } },
    };
    writeFileSync(
      join(project, "stacks/dev.yml"),
      JSON.stringify({ defaults: { chart: { name: "./chart" } }, releases }),
    );
  };
  needing("old", {});
  await specwave(project, "up --yes");
  needing("new", { sets: { tag: "fail" }, timeout: "5s" });
  await specwave(project, "up --yes --prune", 1);
  await specwave(project, "diff", 1);
  await saveState(project, "damaged-state.json");
}

try {
  await saveSoundStack();
  await saveDamagedStack();
} finally {
  await Promise.all([cluster.stop(), host.stop()]);
  rmSync(work, { recursive: true, force: true });
}
