import { exclusively, sh, userCommand } from "../../hosts/script.ts";
import { isUp, readUnit, type UnitState } from "../../hosts/systemd.ts";
import { isMember } from "../../model/service.ts";
import { CALLS_FOR_RESTART, findNews, hasAction, type Step, stepsOf } from "./actions.ts";
import {
  change,
  createAccount,
  filesToWrite,
  type HostTarget,
  installArtifact,
  installPackages,
  installsPackages,
  makeDirectories,
  placeFiles,
  staleClaims,
  staleUnits,
  stopStaleUnits,
} from "./converge.ts";
import { digestOf, environmentOf, NOTHING, unitsOf } from "./deployment.ts";
import { drain, tryReadDraining, undrain } from "./drain.ts";
import { entryFor, originalOf, type RevisionStamp } from "./entries.ts";
import { acceptedDropIns, handMadeDropIns, hasAnything, hasPermissions, inspect } from "./inspect.ts";
import {
  claimed,
  claimsOf,
  entryOf,
  FOUND,
  type HostRecord,
  type RevisionEntry,
  readRecord,
  storeRevision,
  tryHomeOf,
  withEntry,
} from "./record.ts";
import { RecordKeeper } from "./record-keeper.ts";
import { restore } from "./restore.ts";
import { lockService } from "./service-host.ts";
import { type Healthy, recheck, runChecks, takeSteps, warnOfIgnoredLines } from "./start.ts";
import { deleteFiles } from "./withdraw.ts";

const NO_RECORD: HostRecord = { owner: "", host: "", claims: [], current: FOUND, restartOwed: false, revisions: [] };

/** One host's way to a new revision: `prepare`, `check`, then `activate`; and `fail` if its batch does not make it. */
export class HostUpdate {
  readonly keeper: RecordKeeper;
  #steps: readonly Step[] = [];
  #versions: RevisionEntry["versions"];
  /** The units as they were before, those that go included. */
  readonly #units: Map<string, UnitState>;
  #healthy: readonly Healthy[] = [];
  #hasDrained = false;
  #isActivated = false;

  constructor(
    readonly target: HostTarget,
    readonly stamp: RevisionStamp,
  ) {
    this.keeper = new RecordKeeper(target.host, target.found.record);
    this.#versions = target.found.packages.versions;
    this.#units = new Map(target.found.units);
  }

  /** Whether the service must take up something new: `before_restart` and roles run, and a unit restarts. */
  get needsRestart(): boolean {
    return hasAction(this.#steps, "restart");
  }

  /** Whether a process has something new to fail on. */
  get isAtRisk(): boolean {
    return this.needsRestart || hasAction(this.#steps, "reload");
  }

  /** Everything short of touching the running process. */
  async prepare(): Promise<void> {
    const { target } = this;
    const { host, deployment, found } = target;
    const news = await findNews(target);
    const hasPackages = installsPackages(target);
    this.#steps = stepsOf(target, hasPackages ? [CALLS_FOR_RESTART] : news);
    for (const unit of staleUnits(target)) {
      const state = await readUnit(host, unit);
      if (state) this.#units.set(unit, state);
    }
    await host.step("record", () => this.#begin());
    await createAccount(target);
    // A renamed service's new files disturb nothing, so the old unit serves until they are there. A new owner of its data would.
    const takesData = deployment.directories?.some(
      (each) => !hasPermissions(each, found.directories.get(each.path) ?? each),
    );
    if (hasPackages || takesData || !host.isRenaming) await this.#drain(hasPackages);
    this.#versions = await installPackages(target);
    await installArtifact(target);
    // A name that another package provides never shows as installed, so what counts is whether a version moved.
    if (digestOf(this.#versions) === digestOf(found.packages.versions)) this.#steps = stepsOf(target, news);
    await makeDirectories(target);
    await placeFiles(target);
  }

  async check(): Promise<void> {
    await warnOfIgnoredLines(this.target);
    await runChecks(this.target);
  }

  async activate(stableSeconds: number | undefined): Promise<void> {
    const { target } = this;
    const { host, deployment } = target;
    const { beforeRestart } = deployment;
    await this.#drain(false);
    if (beforeRestart && this.needsRestart && this.stamp.rollbackTo === undefined) {
      const script = userCommand(beforeRestart.text, environmentOf(deployment));
      await host.step("before_restart", () => change(host, "run before_restart", script));
    }
    await stopStaleUnits(target, host.isRenaming);
    this.#isActivated = true;
    this.#healthy = await takeSteps(target, this.#steps, stableSeconds);
    await undrain(this.keeper, deployment);
    await host.step("commit", () => this.#commit());
  }

  /** Throws unless the service is as healthy as `activate` left it. */
  recheck(): Promise<void> {
    return recheck(this.target, this.#healthy);
  }

  /** Records the failure. With `restores`, it brings back the last good revision, if there is one. */
  async fail(restores: boolean): Promise<"untouched" | "failed" | "restored"> {
    const { keeper, target } = this;
    const { host } = target;
    keeper.record = await readRecord(host, lockService(host.service));
    if (keeper.record?.current !== this.stamp.number) return "untouched";
    const before = target.found.record;
    const good = entryOf(keeper.record, before ? before.good : FOUND);
    const failed = { ...this.#recordWith("failed"), good: good?.number, dropIns: await this.#dropInsNow() };
    const reloads = hasAction(this.#steps, "reload");
    await keeper.store({
      ...failed,
      restartOwed: failed.restartOwed || this.needsRestart,
      reloadOwed: reloads || undefined,
    });
    if (!restores || !good) return "failed";
    const attempt = { target, units: this.#units, hasReloaded: reloads && this.#isActivated };
    await host.step("restore", () => restore(keeper, good, attempt));
    return "restored";
  }

  /** Drains the host once, if anything that serves may stop. A reload stops nothing. */
  async #drain(hasPackages: boolean): Promise<void> {
    const { target, keeper } = this;
    const units = [...unitsOf(target.deployment), ...staleUnits(target)].flatMap((unit) => this.#units.get(unit) ?? []);
    const stops = hasAction(this.#steps, "stop") && (units.some(isUp) || !keeper.record?.drained?.onPurpose);
    if (this.#hasDrained || !(hasPackages || stops || this.needsRestart || staleUnits(target).length > 0)) return;
    this.#hasDrained = true;
    // A host that keeps only files has no `drain` in its new revision, and an old revision may have none yet.
    const { host, deployment, found } = target;
    const isLeaving = !isMember(deployment) && staleUnits(target).length > 0;
    const isTooOld = this.stamp.rollbackTo !== undefined && !deployment.drain;
    const former = (isLeaving || isTooOld) && found.record ? await tryReadDraining(host, found.record) : undefined;
    await drain(
      keeper,
      former ?? deployment,
      units.some(({ isRunning }) => isRunning),
    );
  }

  /** The record goes first, so that whatever happens next, the next run knows that a restart is pending. */
  async #begin(): Promise<void> {
    const { host, deployment, found } = this.target;
    const scripts = [storeRevision(host.service, this.stamp.number, deployment)];
    let base = found.record ?? NO_RECORD;
    const changesIt = this.#steps.some(({ action }) => action !== "none") || filesToWrite(this.target).length > 0;
    if (!found.record && hasAnything(found) && changesIt) {
      const original = originalOf(deployment, found);
      const stamp = { ...this.stamp, number: FOUND, rollout: digestOf(original) };
      scripts.push(storeRevision(host.service, FOUND, original));
      base = { ...withEntry(base, entryFor(original, stamp, "found", this.#versions)), good: FOUND };
    }
    const homes = [...new Set([...(base.homes ?? []), tryHomeOf(deployment)])].filter((home) => home !== undefined);
    const record: HostRecord = {
      ...base,
      owner: host.owner,
      host: host.name,
      current: this.stamp.number,
      claims: [...new Set([...base.claims, ...claimsOf(deployment)])],
      restartOwed: base.restartOwed || this.needsRestart,
      reloadOwed: hasAction(this.#steps, "reload") || undefined,
      homes: homes.length > 0 ? homes : undefined,
      dropIns: acceptedDropIns(found),
    };
    const entry = entryFor(deployment, this.stamp, "started", this.#versions);
    await this.keeper.store(withEntry(record, entry), (write) => sh`${[...scripts, write]}`);
  }

  /** Services that drop a file together each spare it for the other's claim, so the last to let go deletes it. */
  async #commit(): Promise<void> {
    const { host, deployment } = this.target;
    const settled = {
      claims: claimsOf(deployment),
      good: this.stamp.number,
      restartOwed: false,
      reloadOwed: undefined,
    };
    const record = { ...this.#recordWith("deployed"), ...settled, dropIns: await this.#dropInsNow() };
    const dropped = claimed("file", staleClaims(this.target));
    if (dropped.length === 0) return this.keeper.store(record);
    const forget = host.isRenaming && staleUnits(this.target).length > 0 && sh`systemctl daemon-reload`;
    await this.keeper.store(record, (write) =>
      exclusively("files", sh`${[deleteFiles(host.service, dropped), sh`${forget}`, write]}`),
    );
  }

  /** A drop-in that a role, a package or `before_restart` has made in this rollout is no drift. */
  async #dropInsNow(): Promise<string[]> {
    const { host, deployment, found, strayDropIns = [] } = this.target;
    const { unit, job, instances, roles, beforeRestart } = deployment;
    const hasRunOthers = roles.length > 0 || beforeRestart !== undefined || installsPackages(this.target);
    if (found.units.size === 0 || !hasRunOthers) return acceptedDropIns(found);
    const left = handMadeDropIns(found).filter(({ path }) => !strayDropIns.includes(path));
    return acceptedDropIns(await inspect(host, { ...NOTHING, unit, job, instances }), left);
  }

  #recordWith(outcome: RevisionEntry["outcome"]): HostRecord {
    return withEntry(this.keeper.existing, entryFor(this.target.deployment, this.stamp, outcome, this.#versions));
  }
}
