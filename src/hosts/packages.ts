import type { PlannedPackage } from "../model/service.ts";
import type { Host } from "./host.ts";
import { MANAGERS } from "./package-managers.ts";
import { shellFor } from "./pool.ts";
import { exclusively, parseReport, report, type Script, sh } from "./script.ts";
import type { RemoteShell } from "./shell.ts";

/** What a host has of the packages that were asked about. */
export interface Packages {
  readonly manager: "apt" | "dnf" | undefined;
  readonly versions: Readonly<Record<string, string>>;
  /** Unset when the host cannot hold a package: dnf needs a plugin for that. */
  readonly held: ReadonlySet<string> | undefined;
}

/** Package managers read an option, a path or an order to remove into a name, however it is quoted. */
export function whyNotAPackage({ name, version }: PlannedPackage): string | undefined {
  if (!/^\w[\w+.:-]*(?<!-|\.rpm|\.deb)$/.test(name)) return `${JSON.stringify(name)} is not a package's name`;
  if (version === undefined || /^\w[\w+.:~^*-]*(?<!-)$/.test(version)) return undefined;
  return `${JSON.stringify(version)} is not a version of ${name}`;
}

/** `wanted` may hold `*`. An rpm's version may leave out its epoch and release. */
export function hasVersion({ manager, versions }: Packages, { name, version: wanted }: PlannedPackage): boolean {
  const installed = versions[name];
  if (installed === undefined || wanted === undefined || wanted === "latest") return installed !== undefined;
  const pattern = wanted.replace(/[+.^]/g, "\\$&").replaceAll("*", ".*");
  return new RegExp(manager === "dnf" ? `^(\\d+:)?${pattern}(-[^-]+)?$` : `^${pattern}$`).test(installed);
}

export function reportPackages(names: readonly string[]): Script {
  if (names.length === 0) return sh`true`;
  const reportWith = (name: keyof typeof MANAGERS): Script => sh`${report("manager", sh`printf ${name}`)}
    ${names.map((item) => report(`version:${item}`, sh`{ ${MANAGERS[name].version(item)}; } 2>/dev/null`))}
    if holds=$({ ${MANAGERS[name].listHolds}; } 2>/dev/null); then ${report("holds", sh`echo "$holds"`)}; fi`;
  return sh`if command -v apt-get >/dev/null; then ${reportWith("apt")}
    elif command -v dnf >/dev/null; then ${reportWith("dnf")}
    fi`;
}

export function packagesIn(answers: ReadonlyMap<string, Buffer>): Packages {
  const manager = (["apt", "dnf"] as const).find((name) => name === answers.get("manager")?.toString());
  const holds = answers.get("holds")?.toString().split("\n");
  const held = manager && holds && new Set(holds.flatMap((line) => MANAGERS[manager].heldName(line) ?? []));
  return { manager, versions: versionsIn(answers), held };
}

/** The part of an answer that is about these packages. */
export function onlyPackages(packages: Packages, names: readonly string[]): Packages {
  const versions = Object.entries(packages.versions).filter(([name]) => names.includes(name));
  return { ...packages, versions: Object.fromEntries(versions) };
}

function versionsIn(answers: ReadonlyMap<string, Buffer>): Record<string, string> {
  const found = [...answers].filter(([key, value]) => key.startsWith("version:") && value.length > 0);
  return Object.fromEntries(
    found.map(([key, value]) => [key.slice("version:".length), String(value).split("\n")[0] ?? ""]),
  );
}

const listUpdates = new WeakMap<RemoteShell, Promise<unknown>>();

/** The newest version on offer of each package. The host's package lists are updated once in a run. */
export async function newestVersions(
  host: Host,
  manager: keyof typeof MANAGERS,
  names: readonly string[],
): Promise<Record<string, string>> {
  const { updateLists, candidate } = MANAGERS[manager];
  const shell = await shellFor(host.connection, host.context.root);
  if (!listUpdates.has(shell)) {
    const update = host.tryRun(exclusively("packages", updateLists)).then(({ code }) => {
      if (code !== 0)
        host.context.note(`${host.name}: not all package lists could be updated, so \`latest\` may be old`);
    });
    listUpdates.set(shell, update);
  }
  await listUpdates.get(shell);
  const script = sh`${names.map((name) => report(`version:${name}`, sh`{ ${candidate(name)}; } 2>/dev/null`))}`;
  return versionsIn(parseReport(await host.run("look for newer packages", script)));
}

export interface PackageChanges {
  readonly install: readonly PlannedPackage[];
  readonly hold: readonly string[];
  readonly release: readonly string[];
}

export function changePackages({ manager }: Packages, { install, hold, release }: PackageChanges): Script {
  if (manager === undefined) return sh`echo 'this host has neither apt nor dnf'; exit 1`;
  const tool = MANAGERS[manager];
  const script = sh`${release.length > 0 && tool.release(release)}
    ${install.length > 0 && tool.install(install)}
    ${hold.length > 0 && tool.hold(hold)}`;
  return exclusively("packages", script);
}
