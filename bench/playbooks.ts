// Times `specwave play` and `ansible-playbook` on one play of 100 tasks: a first run, and a run that changes nothing.
// --mitogen names Mitogen's folder of strategy plugins. --scale times specwave alone, on ever more local aliases.
// Usage: tsx bench/playbooks.ts [--hosts 5] [--runs 3] [--ansible PROGRAM] [--mitogen FOLDER] [--only NAME] [--scale]

import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startHost, type TestHost } from "../scripts/rig/host.ts";
import { findTool } from "../scripts/tools/find.ts";
import { exec } from "../src/core/exec.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { table } from "../src/core/terminal.ts";
import { watchMemory } from "./memory.ts";

const { values } = parseArgs({
  options: {
    hosts: { type: "string", default: "5" },
    runs: { type: "string", default: "3" },
    ansible: { type: "string" },
    mitogen: { type: "string" },
    only: { type: "string" },
    scale: { type: "boolean" },
  },
});

const SPECWAVE = [process.execPath, join(packageRoot(), "bin", "specwave.js"), "play"];
const ALIASES = [10, 100, 250, 500, 1000];

/** Ten tasks, of which one never touches its host. Real roles have more of those, which would flatter specwave. */
const tasksOf = (app: string, hasSystemd: boolean): string => `
    - set_fact: { home: "{{ base }}/{{ inventory_hostname }}/${app}" }
    - file: { path: "{{ home }}", state: directory, mode: "0755" }
    - file: { path: "{{ home }}/data", state: directory, mode: "0750", owner: "{{ owner }}" }
    - template: { src: app.conf.j2, dest: "{{ home }}/app.conf", mode: "0640" }
    - template: { src: app.conf.j2, dest: "{{ home }}/data/other.conf" }
    - copy: { content: "${app}\\n", dest: "{{ home }}/name", mode: "0644" }
    - lineinfile: { path: "{{ home }}/limits", regexp: "^files=", line: files=4096, create: true }
    - { stat: { path: "{{ home }}/app.conf" }, register: config }
    - { command: "cat {{ home }}/name", changed_when: false, when: config.stat.exists }
    - ${hasSystemd ? "systemd: { name: systemd-journald, state: started }" : 'file: { path: "{{ home }}/old", state: absent }'}`;

function project(inventory: string, apps: number, hasSystemd: boolean): string {
  const root = mkdtempSync(join(tmpdir(), "specwave-bench-"));
  const tasks = Array.from({ length: apps }, (_, index) => tasksOf(`app${index}`, hasSystemd)).join("");
  const files = {
    "hosts.ini": inventory,
    "site.yml": `- hosts: all\n  gather_facts: false\n  vars: { owner: "${process.getuid?.()}" }\n  tasks:${tasks}\n`,
    "templates/app.conf.j2":
      "host={{ inventory_hostname }}\nhome={{ home }}\n{% for n in range(20) %}\nworker{{ n }}=on\n{% endfor %}\n",
    // Ansible at its quickest.
    "ansible.cfg": `[defaults]\ninventory = hosts.ini\ninterpreter_python = /usr/bin/python3\nforks = 5
[ssh_connection]\npipelining = true\nssh_args = -o ControlMaster=auto -o ControlPersist=20s\ncontrol_path_dir = ${root}/control\n`,
  };
  for (const [name, text] of Object.entries(files)) writeAtomically(join(root, name), text);
  return root;
}

/** Ansible refuses the streams that Node gives a child, so each program writes into a file. */
async function time(
  command: readonly string[],
  cwd: string,
  base: string,
  env = {},
): Promise<{ seconds: number; recap: string }> {
  const started = performance.now();
  const { code } = await exec(
    "sh",
    ["-c", 'exec "$@" </dev/null >log 2>&1', "sh", ...command, "site.yml", "-e", `base=${base}`],
    { cwd, env },
  );
  const seconds = (performance.now() - started) / 1000;
  const { stdout } = await exec("tail", ["-n", "20", "log"], { cwd });
  if (code !== 0) throw new Error(`${command[0]} exited ${code}:\n${stdout}`);
  return { seconds, recap: /ok=\d+ +changed=\d+/.exec(stdout)?.[0].replace(/ +/, " ") ?? "" };
}

const median = (numbers: readonly number[]): number =>
  numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? 0;

async function compare(hosts: readonly TestHost[]): Promise<string[][]> {
  const ansible = [values.ansible ?? findTool("ansible-2.20/ansible-playbook")];
  const mitogen = { ANSIBLE_STRATEGY: "mitogen_linear", ANSIBLE_STRATEGY_PLUGINS: values.mitogen };
  const tools = [
    { name: "specwave", command: SPECWAVE, env: {} },
    { name: "ansible", command: ansible, env: {} },
    ...(values.mitogen ? [{ name: "mitogen", command: ansible, env: mitogen }] : []),
  ].filter(({ name }) => name === (values.only ?? name));
  const root = project(hosts.map(({ inventoryLine }) => `${inventoryLine}\n`).join(""), 10, true);
  const rows = [["", "first run", "", "converged", "", "load"]];
  try {
    for (const { name, command, env } of tools) {
      const [first, again]: Awaited<ReturnType<typeof time>>[][] = [[], []];
      for (let run = 0; run < Number(values.runs); run++) {
        for (const times of [first, again]) times?.push(await time(command, root, `/srv/${name}${run}`, env));
      }
      const cells = [first, again].flatMap((times = []) => [
        `${median(times.map(({ seconds }) => seconds)).toFixed(2)} s`,
        times[0]?.recap ?? "",
      ]);
      rows.push([name, ...cells, loadavg()[0]?.toFixed(1) ?? ""]);
    }
    return rows;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function scale(): Promise<string[][]> {
  const rows = [["aliases", "first run of 20 tasks", "for each alias", "peak memory"]];
  for (const count of ALIASES) {
    const root = project(`h[1:${count}] ansible_connection=local\n`, 2, false);
    const peak = watchMemory("specwave.js");
    const { seconds } = await time(SPECWAVE, root, join(root, "made"));
    rows.push([
      String(count),
      `${seconds.toFixed(2)} s`,
      `${((seconds * 1000) / count).toFixed(0)} ms`,
      `${Math.round(peak().own / 2 ** 20)} MB`,
    ]);
    rmSync(root, { recursive: true, force: true });
  }
  return rows;
}

const hosts: TestHost[] = [];
try {
  for (let index = 1; !values.scale && index <= Number(values.hosts); index++)
    hosts.push(await startHost({ name: `web${index}` }));
  console.log(table(await (values.scale ? scale() : compare(hosts))).join("\n"));
} finally {
  await Promise.all(hosts.map((host) => host.stop()));
}
