import { exclusively, type Script, sh, userCommand } from "../../hosts/script.ts";
import type { PlannedPackage } from "../../model/service.ts";
import {
  change,
  createAccount,
  deleteFiles,
  filesToWrite,
  type HostTarget,
  installPackages,
  packagesToInstall,
  placeFiles,
  staleClaims,
} from "./converge.ts";
import { bytesOf, type Deployment, digestOf, environmentOf, NOTHING, rememberSecretsIn } from "./deployment.ts";
import { asFound, handMadeDropIns, hasAnything, inspect, type Observation } from "./inspect.ts";
import type { Verdict } from "./probe.ts";
import {
  claimed,
  claimsOf,
  entryOf,
  FOUND,
  type HostRecord,
  type RevisionEntry,
  readRecord,
  readRevision,
  storeRecord,
  storeRevision,
  withEntry,
} from "./record.ts";
import { lockService } from "./service-host.ts";
import { recheck, startAndProbe } from "./start.ts";

/** What all hosts of one rollout record about it. */
export type RevisionStamp = Pick<
  RevisionEntry,
  "number" | "time" | "user" | "commit" | "dirty" | "rollout" | "rollbackTo"
>;

/** A deployment's packages at the versions that a revision had. */
export function packagesAt({ packages }: Deployment, { versions }: RevisionEntry): PlannedPackage[] {
  return packages.map(({ name, version }) => ({ name, version: version && (versions[name] ?? version) }));
}

/** One host's way to a new revision: `prepare`, then `activate`; and `fail` if its batch does not make it. */
export class HostUpdate {
  /** Whether the service must take up something new: `before_restart` and roles run, and the unit restarts. */
  needsRestart: boolean;
  #versions: RevisionEntry["versions"];
  #record: HostRecord | undefined;
  #healthy: Verdict | undefined;

  constructor(
    readonly target: HostTarget,
    readonly stamp: RevisionStamp,
  ) {
    this.#record = target.found.record;
    this.#versions = target.found.packages.versions;
    this.needsRestart = hasNewsForProcess(target) || packagesToInstall(target).length > 0;
  }

  /** Everything short of touching the running process. */
  async prepare(): Promise<void> {
    const { target } = this;
    const hasNews = hasNewsForProcess(target) || (await hasNewFileInPlace(target));
    this.needsRestart ||= hasNews;
    await target.host.step("record", () => this.#begin());
    await createAccount(target);
    this.#versions = await installPackages(target);
    // A name that another package provides never shows as installed, so what counts is whether a version moved.
    this.needsRestart = hasNews || digestOf(this.#versions) !== digestOf(target.found.packages.versions);
    await placeFiles(target);
  }

  async activate(stableSeconds: number | undefined): Promise<void> {
    const { host, deployment } = this.target;
    const { beforeRestart } = deployment;
    if (beforeRestart && this.needsRestart && this.stamp.rollbackTo === undefined) {
      const script = userCommand(beforeRestart.text, environmentOf(deployment));
      await host.step("before_restart", () => change(host, "run before_restart", script));
    }
    this.#healthy = await startAndProbe(this.target, this.needsRestart, stableSeconds);
    const { number } = this.stamp;
    const record = { ...this.#recordWith("deployed"), claims: claimsOf(deployment), good: number, restartOwed: false };
    await host.step("commit", async () => this.#commit({ ...record, dropIns: await this.#dropInsNow() }));
  }

  /** Throws unless the service is as healthy as `activate` left it. */
  async recheck(): Promise<void> {
    if (this.#healthy) await recheck(this.target, this.#healthy);
  }

  /** Records the failure. With `restore`, it brings back the last good revision, if there is one. */
  async fail(restore: boolean): Promise<"untouched" | "failed" | "restored"> {
    const { host } = this.target;
    this.#record = await readRecord(host, lockService(host.service));
    if (this.#record?.current !== this.stamp.number) return "untouched";
    const before = this.target.found.record;
    const good = entryOf(this.#record, before ? before.good : FOUND);
    const failed = { ...this.#recordWith("failed"), good: good?.number, dropIns: await this.#dropInsNow() };
    await this.#store({ ...failed, restartOwed: failed.restartOwed || this.needsRestart });
    if (!restore || !good) return "failed";

    await host.step("restore", async () => {
      const claims = claimsOf(await this.#restore(good));
      await this.#store({ ...failed, claims, current: good.number, restartOwed: false });
    });
    return "restored";
  }

  /** The record goes first, so that whatever happens next, the next run knows that a restart is pending. */
  async #begin(): Promise<void> {
    const { host, deployment, found } = this.target;
    const scripts = [storeRevision(host.service, this.stamp.number, deployment)];
    let base = found.record ?? { owner: "", host: "", claims: [], current: FOUND, restartOwed: false, revisions: [] };
    if (!found.record && hasAnything(found) && this.needsRestart) {
      const original = { ...asFound(deployment, found), unit: found.unit?.isRunning ? deployment.unit : undefined };
      const snapshot = { ...original, beforeRestart: undefined, probe: undefined, roles: [] };
      rememberSecretsIn(snapshot);
      const digest = digestOf(snapshot);
      const entry = { ...this.#entry("found"), number: FOUND, digest, rollout: digest, roles: [] };
      scripts.push(storeRevision(host.service, FOUND, snapshot));
      base = { ...withEntry(base, entry), good: FOUND };
    }
    const claims = [...new Set([...base.claims, ...claimsOf(deployment)])];
    const stamps = { owner: host.context.owner, host: host.name, current: this.stamp.number };
    const record = { ...base, ...stamps, claims, restartOwed: this.needsRestart, dropIns: acceptedDropIns(found) };
    await this.#store(withEntry(record, this.#entry("started")), scripts);
  }

  /** Services that drop a file together each spare it for the other's claim, so the last to let go deletes it. */
  async #commit(record: HostRecord): Promise<void> {
    const { host } = this.target;
    const dropped = claimed("file", staleClaims(this.target));
    if (dropped.length === 0) return this.#store(record);
    const script = sh`${deleteFiles(host.service, dropped)}
      ${storeRecord(host.service, record, this.#record)}`;
    await change(host, "write its record", exclusively("files", script));
    this.#record = record;
  }

  /** A drop-in that a role, a package or `before_restart` has made in this rollout is no drift. */
  async #dropInsNow(): Promise<string[]> {
    const { host, deployment, found, strayDropIns = [] } = this.target;
    const { unit, roles, beforeRestart } = deployment;
    const hasRunOthers = roles.length > 0 || beforeRestart !== undefined || packagesToInstall(this.target).length > 0;
    if (!unit || !hasRunOthers) return acceptedDropIns(found);
    const left = handMadeDropIns(found).filter(({ path }) => !strayDropIns.includes(path));
    const { dropIns } = await inspect(host, { ...NOTHING, unit });
    return dropIns.map(({ path }) => path).filter((path) => !left.some((dropIn) => dropIn.path === path));
  }

  async #restore(good: RevisionEntry): Promise<Deployment> {
    const { host, found: before } = this.target;
    const stored = await readRevision(host, good.number);
    const known = new Set([...stored.files.map(({ path }) => path), ...claimed("file", before.record?.claims ?? [])]);
    const overwritten = asFound(this.target.deployment, before).files.filter(({ path }) => !known.has(path));
    const deployment = { ...stored, files: [...stored.files, ...overwritten] };
    const found = await inspect(host, deployment);
    const target = { host, deployment, packages: packagesAt(deployment, good), found };
    try {
      await installPackages(target);
    } finally {
      // The old package may be gone from its repository. The old files are still the better ones.
      await placeFiles(target);
    }
    const isOldProcess = found.unit?.isRunning && found.unit.invocation === before.unit?.invocation;
    await startAndProbe(target, !isOldProcess || before.record?.restartOwed === true);
    return stored;
  }

  #entry(outcome: RevisionEntry["outcome"]): RevisionEntry {
    const { deployment } = this.target;
    const versioned = deployment.packages.filter(({ version }) => version).map(({ name }) => name);
    const versions = Object.fromEntries(Object.entries(this.#versions).filter(([name]) => versioned.includes(name)));
    return { ...this.stamp, outcome, digest: digestOf(deployment), versions, roles: deployment.roles };
  }

  #recordWith(outcome: RevisionEntry["outcome"]): HostRecord {
    if (!this.#record) throw this.target.host.error("its record is gone");
    return withEntry(this.#record, this.#entry(outcome));
  }

  async #store(record: HostRecord, first: readonly Script[] = []): Promise<void> {
    const { host } = this.target;
    await change(host, "write its record", ...first, storeRecord(host.service, record, this.#record));
    this.#record = record;
  }
}

/** Whether a restart is called for, packages aside. */
function hasNewsForProcess(target: HostTarget): boolean {
  const { record, unit } = target.found;
  const lastRoles = entryOf(record, record?.good)?.roles;
  return (
    record?.restartOwed === true ||
    unit?.isDown === true ||
    Boolean(target.strayDropIns?.length) ||
    filesToWrite(target).length > 0 ||
    claimed("file", staleClaims(target)).length > 0 ||
    (lastRoles !== undefined && target.deployment.roles.some((role) => !lastRoles.includes(role)))
  );
}

/** Whether a file's new version is there already, from another service or by hand. The process may not have read it. */
async function hasNewFileInPlace({ host, deployment, found: { record } }: HostTarget): Promise<boolean> {
  const good = entryOf(record, record?.good);
  if (!good || good.digest === digestOf(deployment)) return false;
  const last = await readRevision(host, good.number);
  return deployment.files.some((file) =>
    last.files.some((old) => old.path === file.path && !bytesOf(old).equals(bytesOf(file))),
  );
}

/** Whether an update would have the service take up something new. */
export async function wouldRestart(target: HostTarget): Promise<boolean> {
  return hasNewsForProcess(target) || packagesToInstall(target).length > 0 || hasNewFileInPlace(target);
}

/** The drop-ins that are no drift, for the host's record. */
export function acceptedDropIns(found: Observation): string[] {
  const handMade = handMadeDropIns(found);
  return found.dropIns.filter((dropIn) => !handMade.includes(dropIn)).map(({ path }) => path);
}
