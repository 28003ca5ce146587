// Times `specwave up` and `ansible-playbook` on throwaway hosts that have all their services already.
// With --first, Ansible also deploys to hosts of its own, and the two first deploys are compared.
// Usage: tsx bench/services.ts [--services 20] [--hosts 5] [--first]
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
  options: {
    services: { type: "string", default: "20" },
    hosts: { type: "string", default: "5" },
    first: { type: "boolean" },
  },
});
const OUR_RUNS = 5;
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
    - template: { src: environment.j2, dest: "/etc/{{ item }}/environment", group: "{{ item }}", mode: "0640" }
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

/** Gives the seconds that a run took, and what it printed. */
async function timeRun(
  { name, command: [program, ...args] }: Contender,
  dir: string,
  ...more: string[]
): Promise<{ seconds: number; output: string }> {
  const env = {
    PATH: [toolPath(), join(packageRoot(), "scripts", "rig", "bin")].join(delimiter),
    ANSIBLE_HOME: join(dir, "ansible"),
    PULUMI_HOME: join(dir, "pulumi"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: "throwaway",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
  const start = performance.now();
  const { code, stdout, stderr } = await exec(program, [...args, ...more], { cwd: dir, env });
  if (code !== 0) throw new Error(`${name} failed:\n${stdout}${stderr}`);
  return { seconds: (performance.now() - start) / 1000, output: stdout };
}

/** What a shell command prints for every service, as `$name`, on every host. */
async function askAll(hosts: readonly TestHost[], command: string): Promise<string> {
  const script = `set -e; for name in ${names.join(" ")}; do ${command}; done`;
  return (await Promise.all(hosts.map((host) => host.run(script)))).join("");
}

async function withHosts<T>(work: (hosts: readonly TestHost[], dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), "sw-bench-"));
  const starting = Array.from({ length: Number(values.hosts) }, (_, index) => startHost({ name: `web${index + 1}` }));
  const hosts = await Promise.all(starting);
  try {
    const inventory = [...hosts.map((host) => host.inventoryLine), "[all:vars]", "log_level=info", ""].join("\n");
    const own = { ...SPECWAVE.files(dir, hosts.length), ...ANSIBLE.files(dir, hosts.length) };
    for (const [path, text] of Object.entries({ ...TEMPLATES, "hosts.ini": inventory, ...own })) {
      writeAtomically(join(dir, path), text);
    }
    return await work(hosts, dir);
  } finally {
    await Promise.all(hosts.map((host) => host.stop()));
    rmSync(dir, { recursive: true, force: true });
  }
}

const processesOn = (hosts: readonly TestHost[]): Promise<string> =>
  askAll(hosts, "systemctl is-active $name; systemctl show -p MainPID $name");

const { first, ours, theirs } = await withHosts(async (hosts, dir) => {
  const deploy = await timeRun(SPECWAVE, dir);
  const started = await processesOn(hosts);
  const times: number[] = [];
  for (let run = 0; run < OUR_RUNS; run++) times.push((await timeRun(SPECWAVE, dir)).seconds);
  // A short run opens the connections that Ansible then keeps.
  await timeRun(ANSIBLE, dir, "--extra-vars", JSON.stringify({ names: names.slice(0, 1) }));
  const peer = await timeRun(ANSIBLE, dir);
  if (/changed=[1-9]/.test(peer.output)) throw new Error("the two do not deploy the same files");
  if ((await processesOn(hosts)) !== started) throw new Error("a service restarted with nothing to change");

  // The figure counts only if such a run looks at the hosts, so it must repair a unit that was stopped.
  await hosts.at(-1)?.run(`systemctl stop ${names.at(-1)}`);
  await timeRun(SPECWAVE, dir);
  await processesOn(hosts);
  const median = times.sort((a, b) => a - b)[Math.floor(OUR_RUNS / 2)] ?? Number.NaN;
  return { first: deploy.seconds, ours: median, theirs: peer.seconds };
});
const theirFirst = values.first ? await withHosts((_hosts, dir) => timeRun(ANSIBLE, dir)) : undefined;

const row = (own: number, peer: number | undefined): Record<string, string> => ({
  [SPECWAVE.name]: `${own.toFixed(1)} s`,
  ...(peer && { [ANSIBLE.name]: `${peer.toFixed(1)} s`, ratio: (own / peer).toFixed(3) }),
});
console.log(`${names.length} services on ${values.hosts} hosts`);
console.table({ "first deploy": row(first, theirFirst?.seconds), "nothing to change": row(ours, theirs) });
