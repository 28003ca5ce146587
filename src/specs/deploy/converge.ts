import { makeDirectory } from "../../hosts/directories.ts";
import { deleteDropIns } from "../../hosts/drop-ins.ts";
import { moveLink, setPermissions, writeFiles } from "../../hosts/files.ts";
import { installPackageFile } from "../../hosts/package-files.ts";
import { changePackages, hasVersion, packagesIn, reportPackages } from "../../hosts/packages.ts";
import { linkOf, pathOf } from "../../hosts/releases.ts";
import { exclusively, parseReport, type Script, sh } from "../../hosts/script.ts";
import { isPackage, type PlannedPackage } from "../../model/service.ts";
import { nameOf, packagePath } from "./artifact.ts";
import { bytesOf, type Deployment, type HostFile } from "./deployment.ts";
import { missingHolds } from "./differences.ts";
import { hasContent, hasPermissions, type Observation } from "./inspect.ts";
import { blobsFolder, type Claim, claimed, claimsOf, isClaimedByAnother, tryHomeOf } from "./record.ts";
import { lockService, type ServiceHost } from "./service-host.ts";
import { withdraw } from "./withdraw.ts";

/** A deployment to bring about on a host, and what is there now. */
export interface HostTarget {
  readonly host: ServiceHost;
  readonly deployment: Deployment;
  /** The deployment's packages, at the exact versions to have. */
  readonly packages: readonly PlannedPackage[];
  readonly found: Observation;
  /** The drop-ins to delete, which someone made by hand and the diff has shown. */
  readonly strayDropIns?: readonly string[];
}

/** Runs a script that changes the host, under the service's lock. */
export function change(
  host: ServiceHost,
  what: string,
  ...scripts: readonly (Script | false | undefined)[]
): Promise<string> {
  return host.run(what, sh`${[lockService(host.service), ...scripts.map((script) => sh`${script}`)]}`);
}

export const packagesToInstall = ({ packages, found }: HostTarget): PlannedPackage[] =>
  packages.filter((wanted) => !hasVersion(found.packages, wanted));

const needsPackageFile = ({ deployment: { artifact }, found }: HostTarget): boolean =>
  artifact !== undefined && isPackage(artifact) && found.artifact?.fault !== undefined;

/** Whether a package's own scripts may run, and so restart the service. */
export const installsPackages = (target: HostTarget): boolean =>
  packagesToInstall(target).length > 0 || needsPackageFile(target);

export const filesToWrite = ({ deployment, found }: HostTarget): HostFile[] =>
  deployment.files.filter((file) => !hasContent(file, found.files.get(file.path)));

/** What the service has on the host and wants no more. */
export function staleClaims({ deployment, found }: HostTarget): Claim[] {
  const wanted = new Set(claimsOf(deployment));
  return (found.record?.claims ?? []).filter((claim) => !wanted.has(claim));
}

/** The units that go: a dropped instance's, or all that it had under another name. */
export const staleUnits = (target: HostTarget): string[] => claimed("unit", staleClaims(target));

/** An existing user or group is left as it is. */
export async function createAccount({ host, deployment: { account }, found }: HostTarget): Promise<void> {
  if (!account || found.hasAccount) return;
  const { user, group } = account;
  const script = sh`getent -- group ${group} >/dev/null || groupadd --system -- ${group}
    getent -- passwd ${user} >/dev/null || useradd --system ${`--gid=${group}`} --no-create-home \
      --home-dir /nonexistent --shell "$(command -v nologin || echo /bin/false)" -- ${user}`;
  await host.step("user", () => change(host, `create the user ${user}`, exclusively("accounts", script)));
}

/** Gives the version of each package afterwards. */
export async function installPackages(target: HostTarget): Promise<Readonly<Record<string, string>>> {
  const { host, deployment, found } = target;
  const install = packagesToInstall(target);
  const isInstalling = (name: string): boolean => install.some((wanted) => wanted.name === name);
  const toHold = claimed("hold", claimsOf(deployment));
  const { held } = found.packages;
  if (toHold.length > 0 && !held) {
    host.context.note(`${host.name}: ${toHold.join(", ")} cannot be held: install dnf's versionlock plugin there`);
  }
  const hold = held ? [...new Set([...missingHolds(deployment, found), ...toHold.filter(isInstalling)])] : [];
  const release = install.map(({ name }) => name).filter((name) => held?.has(name));
  const stale = claimed("hold", staleClaims(target));
  if (install.length + hold.length + stale.length === 0) return found.packages.versions;

  return host.step("packages", async () => {
    await releaseHolds(host, stale);
    if (install.length + hold.length === 0) return found.packages.versions;
    const names = deployment.packages.map(({ name }) => name);
    const what = install.map(({ name, version }) => (version ? `${name} ${version}` : name)).join(", ");
    const script = changePackages(found.packages, { install, hold, release });
    const output = await change(host, what ? `install ${what}` : "hold its package", script, reportPackages(names));
    const after = packagesIn(parseReport(output));
    const missed = install.find((wanted) => wanted.version && !hasVersion(after, wanted));
    if (missed)
      throw host.error(`${missed.name} is ${after.versions[missed.name] ?? "missing"} after installing ${what}`);
    return after.versions;
  });
}

export async function installArtifact(target: HostTarget): Promise<void> {
  const {
    host,
    deployment: { artifact },
  } = target;
  if (!artifact || !needsPackageFile(target)) return;
  const script = installPackageFile(packagePath(host.service, artifact));
  await host.step("install", () => change(host, `install the artifact ${nameOf(artifact)}`, script));
}

export async function makeDirectories(target: HostTarget): Promise<void> {
  const { host, deployment, found } = target;
  // A package may have made or changed one since the host was looked at.
  const due = (deployment.directories ?? []).filter(
    (directory) => installsPackages(target) || !hasPermissions(directory, found.directories.get(directory.path)),
  );
  if (due.length > 0)
    await host.step("directories", () => change(host, "make its directories", ...due.map(makeDirectory)));
}

/** Spares a hold that another service has claimed. */
export async function releaseHolds(host: ServiceHost, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const packages = packagesIn(parseReport(await host.run("list held packages", reportPackages(names))));
  const release = (name: string): Script => sh`if ! ${isClaimedByAnother(host.service, `hold:${name}`)}; then
      ${changePackages(packages, { install: [], hold: [], release: [name] })}
    fi`;
  await change(host, `release ${names.join(", ")}`, ...names.filter((name) => packages.held?.has(name)).map(release));
}

const staleFiles = (target: HostTarget): Claim[] => staleClaims(target).filter((claim) => claim.startsWith("file:"));

/** Stops the units that go. In a rename their files stay until the commit, for the old unit to start from again. */
export async function stopStaleUnits(target: HostTarget, keepFiles: boolean): Promise<void> {
  const { host } = target;
  const units = staleUnits(target).map((unit): Claim => `unit:${unit}`);
  if (units.length === 0) return;
  const script = withdraw(host.service, keepFiles ? units : [...units, ...staleFiles(target)]);
  await host.step("stop", () => change(host, `stop ${staleUnits(target).join(", ")}`, script));
}

function tryMoveLink({ host, deployment, found }: HostTarget): Script | undefined {
  const [{ link, artifact }, home] = [deployment, tryHomeOf(deployment)];
  if (link) return moveLink(link.path, link.target);
  if (!artifact || !home || !found.artifact?.fault) return undefined;
  if (!found.artifact.release) throw host.error(`it no longer has the artifact ${nameOf(artifact)}`);
  return moveLink(linkOf(home), pathOf(found.artifact.release));
}

export async function placeFiles(target: HostTarget): Promise<void> {
  const { host, deployment, found, strayDropIns = [] } = target;
  // A package may have brought its own copy of a file since the host was looked at.
  const write = installsPackages(target) ? deployment.files : filesToWrite(target);
  const kept = deployment.files.filter((file) => !write.includes(file));
  const mend = kept.filter((file) => !hasPermissions(file, found.files.get(file.path)));
  // A file that moves here from another service may have been deleted by it since.
  const inherited = kept.filter(({ path }) => found.files.get(path)?.isShared);
  // A unit that goes needs its files until it has stopped.
  const stale = staleUnits(target).length > 0 ? [] : staleFiles(target);
  const link = tryMoveLink(target);
  if (write.length + mend.length + inherited.length + stale.length + strayDropIns.length === 0 && !link) return;
  const whole = [...write, ...inherited].map((file) => ({ ...file, bytes: bytesOf(file) }));
  // Services that ship the same file would otherwise write over each other's draft.
  const place = exclusively(
    "files",
    sh`${[writeFiles(whole, blobsFolder(host.service)), sh`${link}`, ...mend.map((file) => setPermissions(file.path, file))]}`,
  );
  const tidy = [
    stale.length > 0 && withdraw(host.service, stale),
    strayDropIns.length > 0 && deleteDropIns(strayDropIns),
  ];
  await host.step("files", () => change(host, "write its files", place, ...tidy));
}
