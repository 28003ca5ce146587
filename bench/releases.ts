// Times `specwave up` on layers of releases, beside `helmfile sync` and bare Helm, on a throwaway cluster.
//   npx tsx bench/releases.ts [--releases 50] [--layers 5] [--runs 1] [--tuned | --only specwave]
// `--tuned` runs only specwave and its strongest peer. Several sizes, as in `--releases 50,500`, show how the time grows.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { dump } from "js-yaml";
import pLimit from "p-limit";
import { startCluster } from "../scripts/rig/cluster.ts";
import { findTool, toolPath } from "../scripts/tools/find.ts";
import { ensureTools } from "../scripts/tools/install.ts";
import { exec } from "../src/core/exec.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";

const { values: flags } = parseArgs({
  options: {
    releases: { type: "string", default: "50" },
    layers: { type: "string", default: "5" },
    runs: { type: "string", default: "1" },
    only: { type: "string" },
    tuned: { type: "boolean" },
  },
});

const CHART = join(packageRoot(), "examples", "charts", "app");

interface Release {
  readonly name: string;
  readonly needs: readonly string[];
}

/** Each release needs two of the layer before its own. */
function layered(count: number): Release[] {
  const width = Math.ceil(count / Number(flags.layers));
  return Array.from({ length: count }, (_, index) => {
    const neighbour = index - (index % width) + ((index + 1) % width);
    const needs = index < width ? [] : [...new Set([index - width, neighbour - width])];
    return { name: `r${index}`, needs: needs.map((each) => `r${each}`) };
  });
}

if (flags.only !== "specwave") await ensureTools(["helmfile"]);
const work = mkdtempSync(join(tmpdir(), "specwave-bench-"));
const cluster = await startCluster();
const env = {
  PATH: toolPath(),
  KUBECONFIG: cluster.kubeconfig,
  KUBECACHEDIR: join(work, "kube"),
  XDG_CONFIG_HOME: join(work, "config"),
  XDG_CACHE_HOME: join(work, "cache"),
  XDG_DATA_HOME: join(work, "data"),
  PULUMI_HOME: join(work, "pulumi"),
  PULUMI_BACKEND_URL: undefined,
  PULUMI_CONFIG_PASSPHRASE: "throwaway",
  PULUMI_SKIP_UPDATE_CHECK: "true",
  HELMFILE_UPGRADE_NOTICE_DISABLED: "true",
};

async function run(program: string, args: readonly string[], cwd: string): Promise<void> {
  const { code, stdout, stderr } = await exec(program, args, { cwd, env });
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}\n${stdout}${stderr}`);
}

/** Sets a tool up in a folder of its own, and gives what deploys every release to the namespace. */
type Contender = (folder: string, namespace: string, releases: readonly Release[]) => () => Promise<unknown>;

const specwave: Contender = (folder, namespace, releases) => {
  const entries = releases.map(({ name, needs }) => [
    `${name}@${namespace}`,
    {
      chart: { name: CHART },
      needs: { releases: Object.fromEntries(needs.map((need) => [`${need}@${namespace}`, {}])) },
    },
  ]);
  writeAtomically(join(folder, "stacks", "bench.yml"), JSON.stringify({ releases: Object.fromEntries(entries) }));
  return () => run(process.execPath, [join(packageRoot(), "bin", "specwave.js"), "up", "-s", "bench", "--yes"], folder);
};

function helmfile(helmDefaults: object, args: readonly string[]): Contender {
  return (folder, namespace, releases) => {
    const entries = releases.map(({ name, needs }) => {
      return { name, namespace, chart: CHART, needs: needs.map((need) => `${namespace}/${need}`) };
    });
    writeAtomically(join(folder, "helmfile.yaml"), dump({ helmDefaults, releases: entries }));
    return () => run(findTool("helmfile"), ["sync", ...args], folder);
  };
}

/** Each release starts when its own needs are ready, four at a time. */
const bareHelm: Contender = (_, namespace, releases) => () => {
  const inSlot = pLimit(4);
  const done = new Map<string, Promise<void>>();
  for (const { name, needs } of releases) {
    const args = ["upgrade", "--install", name, CHART, "-n", namespace, "--wait", "--disable-openapi-validation"];
    const ready = Promise.all(needs.map((need) => done.get(need)));
    done.set(
      name,
      ready.then(() => inSlot(() => run(findTool("helm"), args, work))),
    );
  }
  return Promise.all(done.values());
};

const PEER = "helmfile, tuned";
const CONTENDERS: Record<string, Contender> = {
  helmfile: helmfile({}, []),
  [PEER]: helmfile({ syncArgs: ["--disable-openapi-validation"] }, ["--skip-deps", "--concurrency", "4"]),
  "bare Helm": bareHelm,
  specwave,
};

/** Counts the requests that the API server has answered, its own controllers' included. */
async function requestCount(): Promise<number> {
  const lines = (await cluster.api.call<string>("GET", "/metrics"))?.match(/^apiserver_request_total\{.*/gm) ?? [];
  return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

async function secondsOf(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

interface Sample {
  /** The seconds of a first install, and of a run with nothing to change. */
  readonly first: number;
  readonly again: number;
  /** The requests of the run with nothing to change. */
  readonly requests: number;
}

let namespaces = 0;

async function measure(contender: Contender, releases: readonly Release[]): Promise<Sample> {
  const namespace = `bench-${++namespaces}`;
  await cluster.api.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const deploy = contender(join(work, namespace), namespace, releases);
  const first = await secondsOf(deploy);
  const made = await cluster.api.call<{ items: unknown[] }>("GET", `/apis/apps/v1/namespaces/${namespace}/deployments`);
  if (made?.items.length !== releases.length) throw new Error(`only ${made?.items.length} releases were installed`);
  const before = await requestCount();
  const again = await secondsOf(deploy);
  return { first, again, requests: (await requestCount()) - before };
}

const median = (numbers: readonly number[]): number => [...numbers].sort((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** The tools take turns, so that a machine which slows down does not favour one of them. */
async function printRows(count: number): Promise<void> {
  const chosen = Object.entries(CONTENDERS).filter(([name]) =>
    flags.only ? name === flags.only : !flags.tuned || name === PEER || name === "specwave",
  );
  const samples = new Map<string, Sample[]>(chosen.map(([name]) => [name, []]));
  for (let turn = 0; turn < Number(flags.runs); turn++) {
    for (const [name, contender] of chosen) samples.get(name)?.push(await measure(contender, layered(count)));
  }
  const middle = (name: string, field: keyof Sample): number =>
    median((samples.get(name) ?? []).map((each) => each[field]));
  for (const [name] of chosen) {
    const cells = (["first", "again"] as const).flatMap((field) => {
      const [seconds, peer] = [middle(name, field), middle(PEER, field)];
      return [
        `${seconds.toFixed(1)} s`,
        `${((seconds * 1000) / count).toFixed(0)} ms`,
        peer ? (seconds / peer).toFixed(2) : "-",
      ];
    });
    console.log(`| ${[name, count, ...cells, middle(name, "requests")].join(" | ")} |`);
  }
}

try {
  console.log(`${flags.layers} layers; ${cpus().length} × ${cpus()[0]?.model}`);
  console.log("specwave and bare Helm wait for readiness; helmfile, by default, does not.");
  console.log("specwave compares every release with the cluster.\n");
  const timing = ["a release", "of tuned helmfile"];
  const columns = ["tool", "releases", "first install", ...timing, "nothing to change", ...timing, "its requests"];
  console.log(`| ${columns.join(" | ")} |\n|${" --- |".repeat(columns.length)}`);
  for (const count of flags.releases.split(",")) await printRows(Number(count));
} finally {
  await cluster.stop();
  rmSync(work, { recursive: true, force: true });
}
