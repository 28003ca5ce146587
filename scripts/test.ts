// `npm test [-- FILE-OR-FOLDER...]`: installs the programs that the tests drive, then runs them.
import { mkdtempSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec } from "node:test/reporters";
import { globSync } from "tinyglobby";
import { bundleTests } from "./bundle-tests.ts";
import { CLUSTER_TOOLS, startCluster } from "./rig/cluster.ts";
import { guardFolder } from "./rig/cluster-processes.ts";
import { shareCluster } from "./rig/shared-cluster.ts";
import { CATALOG, type ToolName } from "./tools/catalog.ts";
import { ensureHostPackages } from "./tools/debian.ts";
import { toolPath, tryFindTool } from "./tools/find.ts";
import { ensureTools } from "./tools/install.ts";

/** The slowest files start first, so that none is left to run alone at the end. The first match ranks a file. */
const SLOWEST_FIRST = [
  /\/(faults|install|canary|demo|packages|cli|render\/estate)\.test/,
  /^test\/e2e\/(deploy|operations)\//,
  /^test\/e2e\//,
  /^test\/check\//,
  /./,
];
const rank = (file: string): number => SLOWEST_FIRST.findIndex((pattern) => pattern.test(file));

/** Runs each file in a process of its own, and gives the seconds that each took. */
async function runFiles(files: readonly string[], folder: string): Promise<Map<string, number>> {
  // A test often waits for a server, so there is room for more files than cores.
  const concurrency = Math.min(8, availableParallelism() + 2);
  // `node --test` would sort the files by name. `run` keeps their order, and passes on this process's flags.
  process.execArgv.push("--enable-source-maps");
  const paths = await bundleTests(files, folder);
  const events = run({ files: paths, concurrency });
  const seconds = new Map<string, number>();
  events.on("test:complete", ({ name, details }) => {
    const file = files[paths.indexOf(resolve(name))];
    if (file) seconds.set(file, details.duration_ms / 1000);
  });
  events.on("test:fail", ({ todo }) => {
    if (!todo) process.exitCode = 1;
  });
  await pipeline(events, new spec(), process.stdout, { end: false });
  return seconds;
}

function printSlowest(seconds: ReadonlyMap<string, number>): void {
  console.log("\nThe slowest files:");
  for (const [file, time] of [...seconds].sort((a, b) => b[1] - a[1]).slice(0, 10))
    console.log(`${time.toFixed(0).padStart(6)} s  ${file}`);
}

const chosen = process.argv.slice(2);
const files = globSync(chosen.length > 0 ? chosen : "test").filter((file) => file.endsWith(".test.ts"));
if (files.length === 0) {
  console.error(`no test file in ${chosen.join(", ")}`);
  process.exit(1);
}

await ensureTools(Object.keys(CATALOG) as ToolName[]);
await ensureHostPackages();
process.env.PATH = toolPath();

// A file that runs alone starts a cluster itself, if it needs one.
const shares = files.filter((file) => file.includes("test/e2e/")).length > 1 && CLUSTER_TOOLS.every(tryFindTool);
const cluster = shares ? await startCluster() : undefined;
const folder = mkdtempSync(resolve(".dist-tests-"));
const guard = guardFolder(folder);
try {
  if (cluster) Object.assign(process.env, shareCluster(cluster));
  const seconds = await runFiles(
    files.sort().sort((a, b) => rank(a) - rank(b)),
    folder,
  );
  if (files.length > 1) printSlowest(seconds);
} finally {
  await Promise.all([cluster?.stop(), guard.stop()]);
}
