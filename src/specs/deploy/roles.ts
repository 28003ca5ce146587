// Runs `deploy.roles`: on specwave's own runner, or with ansible-playbook where they need Python.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { fromPlain } from "../../core/data.ts";
import { formatProblem, SpecwaveError } from "../../core/errors.ts";
import { exec, tryFindProgram } from "../../core/exec.ts";
import { writeAtomically } from "../../core/files.ts";
import { excerpt, type Host, type RunContext, timeStep } from "../../hosts/host.ts";
import type { PlannedRoles } from "../../model/play.ts";
import type { Connection } from "../../model/service.ts";
import { handOver } from "../../playbooks/hand-over.ts";
import { openRun, problemOf } from "../../playbooks/in-graph.ts";
import { PlaybookLoader } from "../../playbooks/load/playbook.ts";
import { EXIT, runPlaybooks } from "../../playbooks/runner.ts";
import { lacksOf } from "../../playbooks/support.ts";

export type Roles = PlannedRoles;

type Reached = { readonly name: string; readonly connection: Connection };
type Play = { hosts: string[] } & Record<string, unknown>;

/** A service runs only on hosts with apt or dnf, so it never reaches these under their conditions. */
const FOR_OTHER_SYSTEMS =
  /module (\w+\.\w+\.)?(pacman|pkgng|openbsd_pkg|zypper|apk|portage|homebrew|pkgin|pkg5|xbps|sysrc|win_)/;

/** A play for each way of logging in, since Ansible does not see the defaults in the stack's `ssh` block. */
function playsFor(roles: readonly string[], hosts: readonly Reached[]): Play[] {
  const plays = new Map<string, Play>();
  for (const { name, connection } of hosts) {
    const login = { remote_user: connection.user, become: connection.become };
    const key = JSON.stringify(login);
    const play: Play = plays.get(key) ?? { hosts: [], ...login, any_errors_fatal: true, roles };
    play.hosts.push(name);
    plays.set(key, play);
  }
  return [...plays.values()];
}

async function load(
  { names, inventory, setting = { inventory }, pythonPlugins = [] }: Roles,
  hosts: readonly Reached[],
  context: RunContext,
) {
  const { run, journal } = await openRun(setting, context);
  const written = { data: fromPlain(playsFor(names, hosts)), at: { file: "deploy.roles" } };
  const plays = new PlaybookLoader(run.project, run.renderStatic).plays(written, context.root);
  const lacks = lacksOf(run, plays).filter(({ isSure, message }) => isSure || !FOR_OTHER_SYSTEMS.test(message));
  // Without Ansible, what is under a condition gets its chance not to be reached.
  const needed = !setting.inline && tryFindProgram("ansible-playbook") ? lacks : lacks.filter(({ isSure }) => isSure);
  const needsOfAnsible = [
    ...pythonPlugins.map((file) => `${file} is a plugin in Python`),
    ...needed.map(({ at, message }) => formatProblem({ at, message })),
  ];
  if (setting.inline && needsOfAnsible.length > 0) {
    throw new SpecwaveError({
      message: `the roles ${names.join(", ")} need ansible-playbook, which cannot see the hosts that the stack gives in \`hosts\``,
      notes: needsOfAnsible,
      hint: "put the hosts in an inventory file, or write what is lacking in TypeScript",
    });
  }
  return { run, journal, plays, needsOfAnsible };
}

/** What a preview says of the roles. It throws for roles that could not run at all. */
export async function noteRoles(roles: Roles, hosts: readonly Reached[], context: RunContext): Promise<string[]> {
  const [first, ...others] = (await load(roles, hosts, context)).needsOfAnsible;
  if (first === undefined) return [];
  const more = others.length > 0 ? `, and ${others.length} more` : "";
  const missing = tryFindProgram("ansible-playbook") ? "" : ", which is not installed";
  return [`its roles go to ansible-playbook${missing}: ${first}${more}`];
}

/** Runs Ansible roles on a batch of hosts. */
export function runRoles(roles: Roles, hosts: readonly Host[], context: RunContext): Promise<void> {
  const failed = (where: readonly string[]): string =>
    `the roles ${roles.names.join(", ")} failed on ${where.join(", ")}`;
  return timeStep(context, { step: "roles" }, async () => {
    const { run, journal, plays, needsOfAnsible } = await load(roles, hosts, context);
    if (needsOfAnsible.length > 0) return withAnsible(roles, hosts, context, failed(hosts.map(({ name }) => name)));
    const lost = hosts.filter(({ name }) => !run.variables.inventoryIn(context.root).match(name).includes(name));
    if (lost[0]) throw lost[0].error("the roles cannot run, as the inventory no longer has this host");
    const code = await runPlaybooks(run, [{ file: "deploy.roles", plays }]);
    if (code === EXIT.interrupted) throw new SpecwaveError("interrupted");
    const failures = journal.failures(run);
    if (code !== EXIT.ok)
      throw new SpecwaveError({
        message: failed(failures.map(({ host }) => host)),
        notes: failures.map(problemOf).map(formatProblem),
      });
  });
}

async function withAnsible(
  { names, inventory, setting = { inventory } }: Roles,
  hosts: readonly Host[],
  { root, signal, vaultIds = [] }: RunContext,
  message: string,
): Promise<void> {
  // Ansible looks for roles, plugins and group_vars beside the playbook, so it must lie in the project's root.
  const playbook = join(root, `.specwave-roles-${randomUUID()}.yml`);
  const { flags, keywords } = handOver(setting, root);
  writeAtomically(playbook, JSON.stringify(playsFor(names, hosts).map((play) => ({ ...play, ...keywords }))));
  try {
    const args = [...flags, ...vaultIds.map((id) => `--vault-id=${id}`), playbook];
    const env = { ANSIBLE_NOCOLOR: "1", ANSIBLE_HOST_PATTERN_MISMATCH: "error" };
    const { code, stdout, stderr } = await exec("ansible-playbook", args, { cwd: root, env, signal });
    if (code !== 0) throw new SpecwaveError({ message, notes: [...excerpt(stdout), ...excerpt(stderr)] });
  } finally {
    rmSync(playbook, { force: true });
  }
}
