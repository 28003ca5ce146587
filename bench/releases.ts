// Times `specwave up` on layers of releases, beside `helmfile sync` and bare Helm, on a throwaway cluster.
//   npx tsx bench/releases.ts [--releases 50] [--layers 5] [--runs 1] [--only specwave]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { dump } from "js-yaml";
import pLimit from "p-limit";
import { startCluster } from "../scripts/rig/cluster.ts";
import { findTool, toolPath } from "../scripts/tools/find.ts";
import { exec } from "../src/core/exec.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";

const { values: flags } = parseArgs({
  options: {
    releases: { type: "string", default: "50" },
    layers: { type: "string", default: "5" },
    runs: { type: "string", default: "1" },
    only: { type: "string" },
  },
});

const CHART = join(packageRoot(), "examples", "charts", "app");
const width = Math.ceil(Number(flags.releases) / Number(flags.layers));
/** Each release needs two of the layer before its own. */
const releases = Array.from({ length: Number(flags.releases) }, (_, index) => {
  const neighbour = index - (index % width) + ((index + 1) % width);
  const needs = index < width ? [] : [...new Set([index - width, neighbour - width])];
  return { name: `r${index}`, needs: needs.map((each) => `r${each}`) };
});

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
type Contender = (folder: string, namespace: string) => () => Promise<unknown>;

const specwave: Contender = (folder, namespace) => {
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
  return (folder, namespace) => {
    const entries = releases.map(({ name, needs }) => {
      return { name, namespace, chart: CHART, needs: needs.map((need) => `${namespace}/${need}`) };
    });
    writeAtomically(join(folder, "helmfile.yaml"), dump({ helmDefaults, releases: entries }));
    return () => run(findTool("helmfile"), ["sync", ...args], folder);
  };
}

/** Each release starts when its own needs are ready, four at a time. */
const bareHelm: Contender = (_, namespace) => () => {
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

const CONTENDERS: Record<string, Contender> = {
  helmfile: helmfile({}, []),
  "helmfile, tuned": helmfile({ syncArgs: ["--disable-openapi-validation"] }, ["--skip-deps", "--concurrency", "4"]),
  "bare Helm": bareHelm,
  specwave,
};

async function secondsOf(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

let namespaces = 0;

/** The seconds of a first install, and of a run with nothing to change. */
async function measure(contender: Contender): Promise<[number, number]> {
  const namespace = `bench-${++namespaces}`;
  await cluster.api.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const deploy = contender(join(work, namespace), namespace);
  const first = await secondsOf(deploy);
  const made = await cluster.api.call<{ items: unknown[] }>("GET", `/apis/apps/v1/namespaces/${namespace}/deployments`);
  if (made?.items.length !== releases.length) throw new Error(`only ${made?.items.length} releases were installed`);
  return [first, await secondsOf(deploy)];
}

const median = (numbers: readonly number[]): number => [...numbers].sort((a, b) => a - b)[numbers.length >> 1] ?? 0;

try {
  console.log(`${releases.length} releases in ${flags.layers} layers; ${cpus().length} × ${cpus()[0]?.model}`);
  console.log("specwave and bare Helm wait for readiness; helmfile, by default, does not.\n");
  console.log(
    "| tool | first install | of helmfile | nothing to change | of helmfile |\n| --- | --- | --- | --- | --- |",
  );
  let baseline: number[] | undefined;
  for (const [name, contender] of Object.entries(CONTENDERS)) {
    if (flags.only && name !== flags.only) continue;
    const runs: [number, number][] = [];
    while (runs.length < Number(flags.runs)) runs.push(await measure(contender));
    const times = [median(runs.map(([first]) => first)), median(runs.map(([, again]) => again))];
    if (name === "helmfile") baseline = times;
    const cells = times.flatMap((seconds, index) => {
      const base = baseline?.[index];
      return [`${seconds.toFixed(1)} s`, base ? (seconds / base).toFixed(2) : "-"];
    });
    console.log(`| ${[name, ...cells].join(" | ")} |`);
  }
} finally {
  await cluster.stop();
  rmSync(work, { recursive: true, force: true });
}
