// Records what the real Ansible does with the playbooks of test/cases/playbooks/hosts.
// Usage: tsx scripts/oracles/record-host-playbooks.ts PATH/TO/ansible-playbook [CASE...]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOST_CASES, hostCaseNames, runHostCase } from "../rig/host-playbooks.ts";

const [program = "ansible-playbook", ...chosen] = process.argv.slice(2);
// Ansible refuses the streams that Node gives a child, so it writes into a pipe.
const command = ["bash", "-c", 'set -o pipefail; "$@" </dev/null 2>&1 | cat', "bash", program];
for (const name of chosen.length > 0 ? chosen : hostCaseNames()) {
  const summaries = await runHostCase(name, command, { needsPython: true });
  writeFileSync(join(HOST_CASES, `${name}.json`), `${JSON.stringify(summaries, null, 2)}\n`);
}
