// A small Debian of its own, for a throwaway host that installs real packages. It has no Python.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SpecwaveError } from "../../src/core/errors.ts";
import { exec } from "../../src/core/exec.ts";
import { replaceFolder } from "../../src/core/files.ts";
import { sha256 } from "../../src/core/hash.ts";
import { log } from "../../src/core/log.ts";
import { TOOLS } from "./find.ts";
import { runStep } from "./run.ts";

const BASE = ["systemd", "systemd-sysv", "dbus", "openssh-server", "sudo", "iproute2", "procps"];
const HOME = join(TOOLS, "debian");
const SOURCES = ["/etc/apt/sources.list", "/etc/apt/sources.list.d/debian.sources"];

const folderFor = (kind: string, packages: readonly string[]): string =>
  join(HOME, `${kind}-${sha256(packages.join()).slice(0, 8)}`);

export const canBuildDebian = (): boolean =>
  existsSync("/etc/debian_version") && SOURCES.some((path) => existsSync(path));

/** Hosts that start together must not replace a folder that one of them has mounted. */
const building = new Map<string, Promise<void>>();

async function ensureFolder(path: string, fill: (draft: string) => Promise<void>): Promise<string> {
  if (!building.has(path)) building.set(path, existsSync(path) ? Promise.resolve() : replaceFolder(path, fill));
  await building.get(path);
  return path;
}

/** Arguments that keep apt out of this machine's own lists and cache. */
async function privateApt(work: string, status: string): Promise<string[]> {
  const [lists, cache] = [join(work, "lists"), join(work, "cache")];
  for (const folder of [lists, join(cache, "archives")]) mkdirSync(join(folder, "partial"), { recursive: true });
  const settings = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${cache}`,
    `Dir::State::status=${status}`,
    "Debug::NoLocking=1",
  ];
  const args = ["-qy", ...settings.flatMap((setting) => ["-o", setting])];
  await runStep("apt-get", ["update", ...args]);
  return args;
}

/** Gives the folder of the root file system, which is built the first time. */
export async function ensureDebianRoot(): Promise<string> {
  const root = folderFor("root", BASE);
  return ensureFolder(root, async (draft) => {
    log.info(`building a small Debian in ${root}, for the throwaway hosts alone`);
    const work = join(draft, "..");
    const apt = await privateApt(work, "/var/lib/dpkg/status");
    await exec("apt-get", ["download", ...apt, "mmdebstrap"], { cwd: work });
    const [file] = readdirSync(work).filter((name) => name.endsWith(".deb"));
    if (!file) throw new SpecwaveError("cannot fetch mmdebstrap");
    await runStep("dpkg-deb", ["--extract", join(work, file), join(work, "tool")]);
    const { stdout: network } = await exec("apt-config", ["dump", "--no-empty", "Acquire::http", "Acquire::https"]);
    writeFileSync(join(work, "apt.conf"), network);
    await runStep("unshare", [
      ...["--mount", "perl", join(work, "tool/usr/bin/mmdebstrap"), "--quiet", "--mode=root", "--variant=apt"],
      ...[`--include=${BASE.join(",")}`, `--aptopt=${join(work, "apt.conf")}`, "--dpkgopt=force-unsafe-io", "", draft],
      ...SOURCES.filter((path) => existsSync(path)),
    ]);
    for (const path of ["sources.list", "sources.list.d", "apt.conf.d/99mmdebstrap"]) {
      rmSync(join(draft, "etc/apt", path), { recursive: true, force: true });
    }
  });
}

/** Gives a folder that apt can use as a repository, with these packages and all that the small Debian lacks for them. */
export async function ensureDebianPackages(packages: readonly string[]): Promise<string> {
  const root = await ensureDebianRoot();
  const repository = folderFor("packages", [...BASE, ...packages]);
  return ensureFolder(repository, async (draft) => {
    const apt = await privateApt(join(draft, ".."), join(root, "var/lib/dpkg/status"));
    mkdirSync(join(draft, "partial"));
    await runStep("apt-get", [
      "install",
      ...apt,
      "-o",
      `Dir::Cache::archives=${draft}`,
      "--download-only",
      "--no-install-recommends",
      ...packages,
    ]);
    const { code, stdout, stderr } = await exec("dpkg-scanpackages", ["."], { cwd: draft });
    if (code !== 0) throw new SpecwaveError(`dpkg-scanpackages failed: ${stderr}`);
    writeFileSync(join(draft, "Packages"), stdout);
  });
}
