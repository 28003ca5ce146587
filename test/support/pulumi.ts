import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { findTool, toolPath, tryFindTool } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";
import { isolatedEnv, ROOT, writeFiles } from "./project.ts";
import { requires, unavailable } from "./tools.ts";

/** The CLI that tests run. `SPECWAVE_TEST_PULUMI=pulumi-newest/pulumi` chooses another. */
export const PULUMI = process.env.SPECWAVE_TEST_PULUMI || "pulumi";

/** Options for a test that runs a task. No registry serves the command plugin, so CI may skip it too. */
export function needsCommandPlugin() {
  const plugin = "pulumi-resource-command";
  return tryFindTool(plugin) ? requires(PULUMI) : unavailable(`${plugin} not found`, { optional: true });
}

/** PATH with that CLI first. The stand-in language host comes last, so a real one is preferred. */
export function pulumiPath() {
  // The SDK's folder has the plugin of dynamic providers, which an official Pulumi has beside it.
  const missing = [join(ROOT, "scripts", "rig", "bin"), join(ROOT, "node_modules", "@pulumi", "pulumi")];
  return [dirname(findTool(PULUMI)), toolPath(), ...missing].join(delimiter);
}

/** Runs bare `pulumi` on the state that specwave keeps in the project. */
export function pulumi(cwd, args, { env = {} } = {}) {
  mkdirSync(join(cwd, ".specwave", "state"), { recursive: true });
  return exec("pulumi", [...args, "--non-interactive", "--color=never"], {
    cwd,
    env: { ...isolatedEnv(), PATH: pulumiPath(), PULUMI_BACKEND_URL: `file://${cwd}/.specwave/state`, ...env },
  });
}

const STOCK_PROGRAM = 'import { Platform } from "specwave/pulumi";\nnew Platform("platform");\n';

/** Makes `dir` a Pulumi project with this checkout as its installed specwave. */
export function addPulumiProgram(dir, program = STOCK_PROGRAM, main = "stacks/index.ts") {
  const project = {
    name: "specwave",
    main,
    runtime: { name: "nodejs", options: { typescript: false, nodeargs: "--import tsx" } },
    plugins: { providers: [{ name: "specwave", path: "node_modules/specwave/bin" }] },
  };
  writeFiles(dir, { "Pulumi.yaml": JSON.stringify(project), "package.json": '{"type":"module"}', [main]: program });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules", "specwave"));
  for (const name of ["@pulumi", "tsx"]) symlinkSync(join(ROOT, "node_modules", name), join(dir, "node_modules", name));
}
