// Installs the npm packages if they are missing, builds, and runs a TypeScript script. Plain JavaScript, since
// nothing may be installed yet.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(program, args) {
  const { status } = spawnSync(program, args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
if (Object.keys({ ...dependencies, ...devDependencies }).some((name) => !existsSync(`node_modules/${name}`))) {
  // Pulumi's SDKs would download their plugins into ~/.pulumi.
  run("npm", ["ci", "--ignore-scripts", "--include=dev"]);
}
run(process.execPath, ["--import", "tsx", "scripts/build.ts"]);

// In this process, so that the script gets Ctrl-C and can clean up.
const [script] = process.argv.splice(2, 1);
(await import("tsx/esm/api")).register();
await import(pathToFileURL(script).href);
