// Times `specwave render-check` on the synthetic estate, beside another checkout and the same work in the real Ansible.
//   npx tsx bench/render-check.ts [--runs 10] [--specs 85] [--hosts 60] [--ansible 4|all|0] [--scale 10] [--peers 1000]
//     [--against ANOTHER-BUILT-CHECKOUT]
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { commitAll, makeEstate, ORACLES, replaceTree } from "../scripts/rig/estate.ts";
import { findTool } from "../scripts/tools/find.ts";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "10" },
    specs: { type: "string", default: "85" },
    hosts: { type: "string", default: "60" },
    ansible: { type: "string", default: "4" },
    scale: { type: "string", default: "10" },
    peers: { type: "string", default: "1000" },
    against: { type: "string" },
  },
});

// Node reads these certificates at every start, which has nothing to do with specwave.
delete process.env.NODE_EXTRA_CA_CERTS;

const CLI = join(packageRoot(), "bin", "specwave.js");
const OTHER_CLI = flags.against && resolve(flags.against, "bin", "specwave.js");
const STACKS = ["production", "staging"];
const work = mkdtempSync(join(tmpdir(), "specwave-bench-"));
let folders = 0;
const newFolder = (): string => join(work, String(folders++));

interface Run {
  readonly seconds: number;
  readonly stderr: string;
}

function run(program: string, args: readonly string[], cwd: string, env: NodeJS.ProcessEnv = process.env): Run {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8", maxBuffer: 1 << 30 });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited ${status}\n${stdout}${stderr}`);
  return { seconds: (performance.now() - start) / 1000, stderr };
}

const median = (numbers: readonly number[]): number => [...numbers].sort((a, b) => a - b)[numbers.length >> 1] ?? 0;

function peakMegabytes(args: readonly string[], cwd: string): number {
  const report = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
  return (
    Number(
      run(process.execPath, ["--import", report, CLI, ...args], cwd)
        .stderr.trim()
        .split("\n")
        .at(-1),
    ) / 1024
  );
}

function sizeOf(folder: string): number {
  const entries = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) =>
    statSync(join(folder, name)),
  );
  return entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
}

function renderedMegabytes(project: string, stacks: readonly string[]): number {
  const out = newFolder();
  for (const stack of stacks) run(process.execPath, [CLI, "render", "-s", stack, "--out", join(out, stack)], project);
  return sizeOf(out) / 1e6;
}

interface Measure {
  readonly layouts: readonly string[];
  readonly seconds: number;
  /** What the other checkout took. */
  readonly otherSeconds: number;
  readonly megabytes: number;
  readonly rendered: number;
}

/** The `before` layout is committed and the `after` layout is in the tree. Exit 0 means that all was IDENTICAL. */
function measure(times: number, runs: number): Measure {
  const size = ["--specs", String(Number(flags.specs) * times), "--hosts", String(Number(flags.hosts) * times)];
  const [before, after] = [makeEstate(newFolder(), size), makeEstate(newFolder(), [...size, "--layout", "after"])];
  const repository = commitAll(makeEstate(newFolder(), size));
  replaceTree(repository, after);
  const args = ["render-check", "--base", "HEAD", "--strict"];
  // The two take turns, so that a busy moment slows both.
  const rounds = Array.from({ length: runs }, () => ({
    other: OTHER_CLI ? run(process.execPath, [OTHER_CLI, ...args], repository).seconds : 0,
    check: run(process.execPath, [CLI, ...args], repository).seconds,
  }));
  return {
    layouts: [before, after],
    seconds: median(rounds.map(({ check }) => check)),
    otherSeconds: median(rounds.map(({ other }) => other)),
    megabytes: peakMegabytes(args, repository),
    rendered: 2 * renderedMegabytes(after, STACKS),
  };
}

/** The same four renders in Ansible's fastest mode, of these specs. */
function ansibleSeconds(layouts: readonly string[], specs: readonly string[]): number {
  const bin = dirname(findTool("ansible-2.16/ansible-playbook"));
  const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}` };
  const script = join(ORACLES, "ansible-render", "render.sh");
  const renders = layouts.flatMap((layout) =>
    STACKS.map((stack) => run(script, [layout, stack, newFolder(), "--direct", ...specs], work, env)),
  );
  return renders.reduce((sum, { seconds }) => sum + seconds, 0);
}

function compareWithAnsible({ layouts, seconds }: Measure): void {
  const names = readdirSync(join(layouts[0] ?? "", "specs")).flatMap((file) => /^(.*)\.yml$/.exec(file)?.[1] ?? []);
  const count = flags.ansible === "all" ? names.length : Math.min(Number(flags.ansible), names.length);
  const sample = Array.from({ length: count }, (_, index) => names[Math.floor((index * names.length) / count)] ?? "");
  const taken = ansibleSeconds(layouts, sample);
  const what =
    count === names.length
      ? `all ${count} specs`
      : `a sample: ${count} of ${names.length} specs (--ansible all takes them all)`;
  console.log(`Ansible 2.16, --direct  ${taken.toFixed(1)} s for ${what}`);
  if (count === names.length) console.log(`                        ${(taken / seconds).toFixed(0)} times render-check`);
}

function measurePeers(count: number): void {
  const project = newFolder();
  const hosts = Array.from(
    { length: count },
    (_, index) => `peer${index} ansible_host=10.0.${index >> 8}.${index & 255}`,
  );
  const peers = "{% for peer in groups.peers %}{{ hostvars[peer].ansible_host }},{% endfor %}";
  writeAtomically(join(project, "hosts"), `[peers]\n${hosts.join("\n")}\n`);
  writeAtomically(join(project, "peer.yml"), `service:\n  group: peers\n  environments: |\n    PEERS=${peers}\n`);
  writeAtomically(join(project, "stacks", "prod.yml"), "services: { inventory: hosts, specs: peer.yml }\n");
  const { seconds } = run(process.execPath, [CLI, "render", "--out", newFolder()], project);
  console.log(`${count} hosts that each list every peer: render takes ${seconds.toFixed(2)} s`);
}

try {
  console.log(
    `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}; medians of ${flags.runs} runs, whole process`,
  );
  const base = measure(1, Number(flags.runs));
  const ratio = OTHER_CLI ? `, ${(base.seconds / base.otherSeconds).toFixed(2)} times the other checkout's` : "";
  if (OTHER_CLI) console.log(`the other checkout      ${base.otherSeconds.toFixed(3)} s`);
  console.log(`render-check            ${base.seconds.toFixed(3)} s${ratio}`);
  console.log(
    `                        ${base.megabytes.toFixed(0)} MB at its peak, ${base.rendered.toFixed(1)} MB rendered`,
  );
  if (flags.ansible !== "0") compareWithAnsible(base);
  if (Number(flags.scale) > 1) {
    const large = measure(Number(flags.scale), Math.min(3, Number(flags.runs)));
    const growth = (key: "seconds" | "megabytes" | "rendered"): string => `×${(large[key] / base[key]).toFixed(1)}`;
    console.log(
      `${flags.scale} times the estate     ${large.seconds.toFixed(2)} s (${growth("seconds")}), ${large.megabytes.toFixed(0)} MB (${growth("megabytes")}), bytes rendered ${growth("rendered")}`,
    );
  }
  if (Number(flags.peers) > 0) measurePeers(Number(flags.peers));
} finally {
  rmSync(work, { recursive: true, force: true });
}
