import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { TOOLS, toolPath } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";

export const ROOT = packageRoot();

const folders = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** Writes `files` (path to content) under `dir`. */
export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** A new folder holding `files`, removed when the process ends. */
export function tempProject(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "sw-")));
  folders.push(dir);
  writeFiles(dir, files);
  return dir;
}

let home;

/** An environment that keeps a test away from the user's kubeconfig, Pulumi home and Helm folders. */
export function isolatedEnv() {
  home ??= tempProject();
  return {
    PATH: toolPath(),
    SPECWAVE_TEST_TOOLS: TOOLS,
    KUBECONFIG: join(home, "no-kubeconfig"),
    XDG_CONFIG_HOME: join(home, "config"),
    XDG_CACHE_HOME: join(home, "cache"),
    XDG_DATA_HOME: join(home, "data"),
    PULUMI_HOME: join(home, "pulumi"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: "throwaway",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    AWS_EC2_METADATA_DISABLED: "true",
  };
}

/** Runs the built CLI as a user would, and gives `{ code, stdout, stderr }`. */
export function specwave(cwd, args, { env = {}, ...options } = {}) {
  const cli = join(ROOT, "bin", "specwave.js");
  // The machine's extra certificates would cost each start a tenth of a second, and no test's server needs them.
  const lean = { ...isolatedEnv(), NODE_EXTRA_CA_CERTS: undefined };
  return exec(process.execPath, [cli, ...args], { cwd, env: { ...lean, ...env }, ...options });
}
