// `npm run demo [-- --shell]`: deploys the example stack to a throwaway cluster and hosts on this machine.
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { messageOf, SpecwaveError } from "../src/core/errors.ts";
import { log } from "../src/core/log.ts";
import { startSandbox } from "./demo/sandbox.ts";
import { copyProject, say, takeDown, tour } from "./demo/tour.ts";
import { DEPLOY_TOOLS } from "./tools/catalog.ts";
import { ensureHostPackages } from "./tools/debian.ts";
import { ensureTools } from "./tools/install.ts";

async function demo(): Promise<void> {
  const { values } = parseArgs({ options: { shell: { type: "boolean" } } });
  const missing = (await ensureTools(DEPLOY_TOOLS)).filter((name) => name === "pulumi" || name === "helm");
  if (missing.length > 0) throw new SpecwaveError(`the demo needs ${missing.join(" and ")} on PATH`);
  await ensureHostPackages();

  say("Starting a Kubernetes API server, and hosts with sshd and systemd, on this machine's loopback");
  // Its servers and files also go if this process is interrupted or killed.
  const sandbox = await startSandbox();
  try {
    const project = copyProject(sandbox);
    await tour(sandbox, project);
    if (values.shell) {
      say("A shell in a copy of the example, with `specwave`, `pulumi` and `helm`. Leave it to end the demo.");
      spawnSync("bash", ["--norc"], { cwd: project, env: { ...sandbox.env, PS1: "demo$ " }, stdio: "inherit" });
    } else await takeDown(sandbox, project);
  } finally {
    await sandbox.stop();
    say("The servers and their files are gone");
  }
}

await demo().catch((error: unknown) => {
  log.error(messageOf(error));
  process.exitCode = 1;
});
