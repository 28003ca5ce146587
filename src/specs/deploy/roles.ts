import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { exec } from "../../core/exec.ts";
import { writeAtomically } from "../../core/files.ts";
import { excerpt, type Host, type RunContext, timeStep } from "../../hosts/host.ts";
import type { PlannedService } from "../../model/service.ts";

export type Roles = NonNullable<PlannedService["roles"]>;

/** Runs Ansible roles on a batch of hosts. */
export async function runRoles(
  { names, inventory }: Roles,
  hosts: readonly Host[],
  context: RunContext,
): Promise<void> {
  const { root, signal, vaultIds = [] } = context;
  // Ansible looks for roles, plugins and group_vars beside the playbook, so it must lie in the project's root.
  const playbook = join(root, `.specwave-roles-${randomUUID()}.yml`);
  writeAtomically(playbook, JSON.stringify(playsFor(names, hosts)));
  try {
    await timeStep(context, { step: "roles" }, async () => {
      const args = [
        ...inventory.map((source) => `--inventory=${source}`),
        ...vaultIds.map((id) => `--vault-id=${id}`),
        playbook,
      ];
      const env = { ANSIBLE_NOCOLOR: "1", ANSIBLE_HOST_PATTERN_MISMATCH: "error" };
      const { code, stdout, stderr } = await exec("ansible-playbook", args, { cwd: root, env, signal });
      if (code === 0) return;
      const message = `the roles ${names.join(", ")} failed on ${hosts.map(({ name }) => name).join(", ")}`;
      throw new SpecwaveError({ message, notes: [...excerpt(stdout), ...excerpt(stderr)] });
    });
  } finally {
    rmSync(playbook, { force: true });
  }
}

type Play = { hosts: string[] } & Record<string, unknown>;

/** A play for each way of logging in, since Ansible does not see the defaults in the stack's `ssh` block. */
function playsFor(roles: readonly string[], hosts: readonly Host[]): Play[] {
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
