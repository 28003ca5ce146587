// `npm test [-- FILE-OR-FOLDER...]`: installs the programs that the tests drive, then runs them.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { globSync } from "tinyglobby";
import { CATALOG, type ToolName } from "./tools/catalog.ts";
import { ensureHostPackages } from "./tools/debian.ts";
import { toolPath } from "./tools/find.ts";
import { ensureTools } from "./tools/install.ts";

const chosen = process.argv.slice(2);
const files = globSync(chosen.length > 0 ? chosen : "test").filter((file) => file.endsWith(".test.ts"));
if (files.length === 0) {
  console.error(`no test file in ${chosen.join(", ")}`);
  process.exit(1);
}

await ensureTools(Object.keys(CATALOG).filter((name) => name !== "helmfile") as ToolName[]);
await ensureHostPackages();

// A file may run a cluster and several hosts, so a few at once is plenty.
const concurrency = Math.min(4, Math.max(2, availableParallelism() - 1));
const flags = ["--import", "tsx", "--test", "--test-reporter=spec", `--test-concurrency=${concurrency}`];
const env = { ...process.env, PATH: toolPath() };
process.exitCode = spawnSync(process.execPath, [...flags, ...files.sort()], { stdio: "inherit", env }).status ?? 1;
