// Deploys the same services to throwaway hosts with `specwave up` and with `ansible-playbook`, then runs each again.
// Usage: tsx bench/services.ts [--services 20] [--hosts 5]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import { startHost, type TestHost } from "../scripts/rig/host.ts";
import { findTool, toolPath } from "../scripts/tools/find.ts";
import { exec } from "../src/core/exec.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";

const { values } = parseArgs({
  options: { services: { type: "string", default: "20" }, hosts: { type: "string", default: "5" } },
});
const names = Array.from({ length: Number(values.services) }, (_, index) => `app${index + 1}`);

const TEMPLATES = {
  "templates/environment.j2": "NAME={{ service.name }}\nHOST={{ inventory_hostname }}\nLOG_LEVEL={{ log_level }}\n",
  "templates/unit.j2": `[Service]
User={{ service.name }}
EnvironmentFile=/etc/{{ service.name }}/environment
ExecStart=/bin/sleep infinity

[Install]
WantedBy=multi-user.target
`,
};

const STACK = `services:
  inventory: hosts.ini
  specs: specs/*.yml
  defaults: { group: all, deploy: { serial: "100%" } }
  templates: { environment: templates/environment.j2, unit: templates/unit.j2 }
`;

// Ansible at its quickest: one play, no facts, every host at once, and no task but those that the work needs.
const PLAYBOOK = `- hosts: all
  gather_facts: false
  vars:
    names: [${names.join(", ")}]
    service: { name: "{{ item }}" }
  tasks:
    - user: { name: "{{ item }}", system: true, create_home: false }
      loop: "{{ names }}"
    - file: { path: "/etc/{{ item }}", state: directory, mode: "0755" }
      loop: "{{ names }}"
    - template: { src: environment.j2, dest: "/etc/{{ item }}/environment", mode: "0644" }
      loop: "{{ names }}"
      register: environments
    - template: { src: unit.j2, dest: "/etc/systemd/system/{{ item }}.service", mode: "0644" }
      loop: "{{ names }}"
      register: units
    - systemd: { daemon_reload: true }
      when: units is changed
    - systemd: { name: "{{ item }}", state: restarted, enabled: true }
      loop: "{{ (environments.results + units.results) | select('changed') | map(attribute='item') | unique }}"
`;

const ansibleConfig = (dir: string, forks: number): string => `[defaults]
inventory = hosts.ini
forks = ${forks}
interpreter_python = /usr/bin/python3
local_tmp = ${dir}/tmp
[ssh_connection]
pipelining = true
ssh_args = -o ControlMaster=auto -o ControlPersist=10m
control_path_dir = ${dir}/cp
`;

interface Contender {
  readonly name: string;
  files(dir: string, hostCount: number): Record<string, string>;
  readonly command: readonly [string, ...string[]];
}

const SPECWAVE: Contender = {
  name: "specwave up",
  files: () => ({
    "stacks/bench.yml": STACK,
    ...Object.fromEntries(names.map((name) => [`specs/${name}.yml`, `service: { name: ${name} }\n`])),
  }),
  command: [process.execPath, join(packageRoot(), "bin", "specwave.js"), "up", "--stack", "bench", "--yes"],
};

const ANSIBLE: Contender = {
  name: "ansible-playbook",
  files: (dir, hostCount) => ({ "site.yml": PLAYBOOK, "ansible.cfg": ansibleConfig(dir, hostCount) }),
  command: [findTool("ansible-2.20/ansible-playbook"), "site.yml"],
};

async function timeRun({ name, command: [program, ...args] }: Contender, dir: string): Promise<number> {
  const env = {
    PATH: [toolPath(), join(packageRoot(), "scripts", "rig", "bin")].join(delimiter),
    ANSIBLE_HOME: join(dir, "ansible"),
    PULUMI_HOME: join(dir, "pulumi"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: "throwaway",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
  const start = performance.now();
  const { code, stdout, stderr } = await exec(program, args, { cwd: dir, env });
  if (code !== 0) throw new Error(`${name} failed:\n${stdout}${stderr}`);
  return (performance.now() - start) / 1000;
}

/** What a shell command prints for every service, as `$name`, on every host. */
async function askAll(hosts: readonly TestHost[], command: string): Promise<string> {
  const script = `set -e; for name in ${names.join(" ")}; do ${command}; done`;
  return (await Promise.all(hosts.map((host) => host.run(script)))).join("");
}

async function measure(contender: Contender): Promise<{ first: number; again: number; deployed: string }> {
  const dir = mkdtempSync(join(tmpdir(), "sw-bench-"));
  const starting = Array.from({ length: Number(values.hosts) }, (_, index) => startHost({ name: `web${index + 1}` }));
  const hosts = await Promise.all(starting);
  try {
    const inventory = [...hosts.map((host) => host.inventoryLine), "[all:vars]", "log_level=info", ""].join("\n");
    const files = { ...TEMPLATES, "hosts.ini": inventory, ...contender.files(dir, hosts.length) };
    for (const [path, text] of Object.entries(files)) writeAtomically(join(dir, path), text);

    const first = await timeRun(contender, dir);
    const processes = (): Promise<string> =>
      askAll(hosts, "systemctl is-active $name; systemctl show -p MainPID $name");
    const started = await processes();
    const again = await timeRun(contender, dir);
    if ((await processes()) !== started)
      throw new Error(`${contender.name} restarted a service with nothing to change`);
    return { first, again, deployed: await askAll(hosts, "cat /etc/$name/* /etc/systemd/system/$name.service") };
  } finally {
    await Promise.all(hosts.map((host) => host.stop()));
    rmSync(dir, { recursive: true, force: true });
  }
}

const ours = await measure(SPECWAVE);
const theirs = await measure(ANSIBLE);
if (ours.deployed !== theirs.deployed) throw new Error("the two did not deploy the same files");

const row = (run: "first" | "again"): Record<string, string> => ({
  [SPECWAVE.name]: `${ours[run].toFixed(1)} s`,
  [ANSIBLE.name]: `${theirs[run].toFixed(1)} s`,
  ratio: (ours[run] / theirs[run]).toFixed(3),
});
console.log(`${names.length} services on ${values.hosts} hosts`);
console.table({ "first deploy": row("first"), "nothing to change": row("again") });
