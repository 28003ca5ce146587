// Times `specwave up` and `ansible-playbook` on throwaway hosts that have all their services already.
// With --first, Ansible also deploys to hosts of its own, and the two first deploys are compared.
// With --artifact, each of them ships a tarball of so many megabytes instead, Ansible with `unarchive`.
// Usage: tsx bench/services.ts [--services 20] [--hosts 5] [--first] [--artifact 200] [--runs 3]

import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import { startHost, type TestHost } from "../scripts/rig/host.ts";
import { findTool, toolPath } from "../scripts/tools/find.ts";
import { exec } from "../src/core/exec.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { watchMemory } from "./memory.ts";

const { values } = parseArgs({
  options: {
    services: { type: "string", default: "20" },
    hosts: { type: "string", default: "5" },
    first: { type: "boolean" },
    artifact: { type: "string" },
    runs: { type: "string", default: "3" },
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

const median = (numbers: readonly number[]): number =>
  numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? Number.NaN;

const row = (own: number, peer: number | undefined): Record<string, string> => ({
  [SPECWAVE.name]: `${own.toFixed(1)} s`,
  ...(peer && { [ANSIBLE.name]: `${peer.toFixed(1)} s`, ratio: (own / peer).toFixed(3) }),
});

async function compareServices(): Promise<void> {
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
    return { first: deploy.seconds, ours: median(times), theirs: peer.seconds };
  });
  const theirFirst = values.first ? await withHosts((_hosts, dir) => timeRun(ANSIBLE, dir)) : undefined;

  console.log(`${names.length} services on ${values.hosts} hosts`);
  console.table({ "first deploy": row(first, theirFirst?.seconds), "nothing to change": row(ours, theirs) });
}

const ARTIFACT_SPEC = `service:
  name: ours
  artifact: { src: "{{ v }}.tar.gz", strip: 1, keep: 1 }
`;

const ARTIFACT_PLAYBOOK = `- hosts: all
  gather_facts: false
  tasks:
    - file: { path: "/opt/theirs/releases/{{ v }}", state: directory }
    - unarchive: { src: "{{ v }}.tar.gz", dest: "/opt/theirs/releases/{{ v }}", extra_opts: [--strip-components=1] }
    - file: { path: /opt/theirs/current, src: "/opt/theirs/releases/{{ v }}", state: link }
    - systemd: { name: theirs, state: restarted }
`;

/** A program, and files of a megabyte each that do not compress. */
async function packVersion(dir: string, version: number, megabytes: number): Promise<void> {
  const tree = join(dir, "app");
  writeAtomically(join(tree, "ours"), `#!/bin/sh\nV=${version} exec sleep infinity\n`, 0o755);
  for (let index = 0; index < megabytes; index++) writeAtomically(join(tree, `data/${index}`), randomBytes(1_000_000));
  const { code, stderr } = await exec("tar", ["-czf", `${version}.tar.gz`, "app"], { cwd: dir });
  if (code !== 0) throw new Error(stderr);
}

/** Both tools upgrade a service of their own on the same hosts, by turns. An empty version 0 opens Ansible's connections. */
async function compareArtifacts(hosts: readonly TestHost[], dir: string): Promise<void> {
  const megabytes = Number(values.artifact);
  rmSync(join(dir, "specs"), { recursive: true });
  writeAtomically(join(dir, "specs/ours.yml"), ARTIFACT_SPEC);
  writeAtomically(join(dir, "stacks/bench.yml"), STACK.replace(/^ +templates:.*\n/m, ""));
  writeAtomically(join(dir, "site.yml"), ARTIFACT_PLAYBOOK);
  for (const host of hosts) {
    await host.write("/etc/systemd/system/theirs.service", "[Service]\nExecStart=/opt/theirs/current/ours\n");
    await host.run(`mount -o remount,size=${256 + 5 * megabytes}m /tmp; systemctl daemon-reload`);
  }
  const [ours, theirs, peaks]: [number[], number[], { own: number; all: number }[]] = [[], [], []];
  for (let version = 0; version <= Number(values.runs); version++) {
    await packVersion(dir, version, version === 0 ? 0 : megabytes);
    const stopWatching = watchMemory("specwave.js");
    const own = await timeRun(SPECWAVE, dir, "-e", `v=${version}`);
    const peak = stopWatching();
    const peer = await timeRun(ANSIBLE, dir, "-e", `v=${version}`);
    // The figures count only if both services run this version from the same files.
    const check = `set -e; diff -r /opt/ours/current/ /opt/theirs/current/
      for name in ours theirs; do grep -qz '^V=${version}$' /proc/$(systemctl show -p MainPID --value $name)/environ; done
      rm -rf /opt/theirs/releases/${version - 1}`;
    await Promise.all(hosts.map((host) => host.run(check)));
    if (version === 0) continue;
    ours.push(own.seconds);
    theirs.push(peer.seconds);
    peaks.push(peak);
  }
  const most = (key: "own" | "all"): string => `${Math.round(Math.max(...peaks.map((peak) => peak[key])) / 1e6)} MB`;
  console.log(`${megabytes} MB to ${hosts.length} hosts, median of ${ours.length}`);
  console.table({ upgrade: row(median(ours), median(theirs)) });
  console.log(`peak memory: ${most("own")} in specwave's process, ${most("all")} with Pulumi and ssh`);
}

await (values.artifact ? withHosts(compareArtifacts) : compareServices());
