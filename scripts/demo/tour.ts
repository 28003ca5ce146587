import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { SpecwaveError } from "../../src/core/errors.ts";
import { shellQuote, tryFindProgram } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";
import type { Sandbox } from "./sandbox.ts";

const bold = (text: string): string => (process.stdout.isTTY ? `\x1b[1m${text}\x1b[0m` : text);
export const say = (text: string): void => console.log(`\n${bold(`# ${text}`)}`);

/** A copy of the example, so that the tour's edits never touch the checkout. */
export function copyProject({ folder }: Sandbox): string {
  const project = join(folder, "project");
  mkdirSync(project);
  const filter = (path: string): boolean => !/^(\.specwave|Pulumi\.\w+\.yaml)$/.test(basename(path));
  for (const name of ["Pulumi.yaml", "package.json", "stacks", "examples"]) {
    cpSync(join(packageRoot(), name), join(project, name), { recursive: true, filter });
  }
  for (const name of ["bin", "dist", "node_modules"]) symlinkSync(join(packageRoot(), name), join(project, name));
  return project;
}

/** Shows a command and runs it on the user's terminal. */
async function run({ env }: Sandbox, cwd: string, [program = "", ...args]: readonly string[]): Promise<void> {
  console.log(bold(`$ ${[program, ...args].map(shellQuote).join(" ")}`));
  const [code] = await once(spawn(program, args, { cwd, env, stdio: "inherit" }), "exit");
  if (code !== 0) throw new SpecwaveError(`${program} ${args[0]} failed`);
}

function edit(project: string, file: string, from: string, to: string): void {
  const path = join(project, file);
  writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  console.log(`${file}: ${from} becomes ${to}`);
}

async function showProcess({ hosts: [host], noHosts }: Sandbox): Promise<void> {
  if (!host || noHosts) return;
  say(`The environment of the process on ${host.name}`);
  const environ = await host.run('cat "/proc/$(systemctl show -p MainPID --value uploader)/environ"');
  console.log(
    environ
      .split("\0")
      .filter((line) => /^(HTTP_ADDR|API_URL|LOG_LEVEL|PEERS)=/.test(line))
      .join("\n"),
  );
}

async function showTasks(sandbox: Sandbox, project: string): Promise<void> {
  const cwd = join(project, "examples", "tasks");
  const noPlugin = !tryFindProgram("pulumi-resource-command", sandbox.env.PATH);
  if (noPlugin || sandbox.noCluster) {
    say(
      `Tasks are not run: they need ${noPlugin ? "Pulumi's plugin pulumi-resource-command on PATH" : "the cluster"}. Their graph:`,
    );
    return run(sandbox, cwd, ["specwave", "graph"]);
  }
  say("Tasks are nodes of the graph too: examples/tasks migrates between two releases");
  await run(sandbox, cwd, ["specwave", "up", "--yes"]);
}

export async function tour(sandbox: Sandbox, project: string): Promise<void> {
  const { noCluster, noHosts } = sandbox;
  const sh = (...command: string[]): Promise<void> => run(sandbox, project, command);
  const reachable = noHosts ? ["-l", "tier!=edge"] : [];
  if (noCluster) say(`No cluster (${noCluster}), so the stack is previewed and not applied`);
  else if (noHosts) say(`No hosts (${noHosts}), so the service is previewed and not applied`);

  say("stacks/prod.ts: a service needs the API, which needs the database");
  await sh("specwave", "graph", "-s", "prod");
  await sh("pulumi", "stack", "init", "prod");
  if (!noCluster) {
    say("Each deploys as soon as its needs are ready");
    await (noHosts
      ? sh("specwave", "up", "-s", "prod", "--yes", ...reachable)
      : sh("pulumi", "up", "--yes", "--skip-preview"));
    await showProcess(sandbox);
  }

  say("Edit two values, and the preview shows the lines that will change");
  edit(project, "stacks/prod.ts", "replicaCount: 3", "replicaCount: 5");
  edit(project, "stacks/inventories/production/group_vars/all.yml", "log_level: info", "log_level: warn");
  await sh("pulumi", "preview", "--diff");
  if (!noCluster) {
    say("specwave's own commands drive the same engine and state");
    await sh("specwave", "up", "-s", "prod", "--yes", ...reachable);
    await showProcess(sandbox);
  }
  await showTasks(sandbox, project);
}

export async function takeDown(sandbox: Sandbox, project: string): Promise<void> {
  if (sandbox.noCluster) return;
  say("down goes in reverse");
  await run(sandbox, project, ["specwave", "down", "-s", "prod", "--yes"]);
}
