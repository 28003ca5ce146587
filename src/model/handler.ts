// The contract between the lifecycle and each kind of unit.

import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { LogFields } from "../core/log.ts";
import type { EntryChange } from "./change.ts";
import type { KubeSettings } from "./kube.ts";

/** A unit as a diff compares it: masked text under a readable name, such as `Deployment/app/api`. */
export type Snapshot = Readonly<Record<string, string>>;

/** One step of a rollout, as progress, JSON logs and metrics report it. */
export interface StepEvent extends LogFields {
  readonly step: string;
  readonly host?: string;
  readonly outcome: "started" | "ok" | "unchanged" | "failed" | "skipped";
  readonly seconds?: number;
  readonly detail?: string;
  /** What a `wait` is waiting for, for a terminal: a line for each object, with a tab before its state. */
  readonly table?: string;
}

export interface HandlerOptions {
  readonly adopt: boolean;
  /** The state may be wrong about the real thing, because of drift or a run that failed or was killed. */
  readonly refresh: boolean;
  /** `readLive` and `findExisting` must ask the cluster or the hosts anew, and use nothing that the run has cached. */
  readonly fresh?: boolean;
  /** `--no-refresh` was given, so `effects` leaves out the API server's dry run. */
  readonly stateOnly?: boolean;
  /** The names of the hosts that `--limit` matched. */
  readonly limit?: readonly string[];
  /** Hosts that someone holds. Nothing on them is changed, repaired or removed, and they stay pending. */
  readonly heldHosts?: readonly string[];
  /** For the removal of a service that was renamed: the hosts that its new name has taken over, or has yet to. */
  readonly handedOver?: readonly string[];
  readonly skipUnreachable: boolean;
  /** `--logs` was given, so each line that a release's new pods print is a `log` event. */
  readonly logs?: boolean;
  /** `--prune` was given, so an upgrade also drops the keys that were added by hand to a Secret or ConfigMap. */
  readonly prune?: boolean;
  /** Hosts that have left a service keep it for now, as pending work. A later apply of the run removes it. */
  readonly deferRemovals?: boolean;
  /** `--show-sensitive-diffs` was given, so nothing is masked. Such a snapshot is printed, and never stored. */
  readonly reveal?: boolean;
  /** Nothing comes of this but a preview, which can do without a cluster that is out of reach. */
  readonly isPreview?: boolean;
}

export interface HandlerContext {
  /** The project root, and the saved plan's folder when one is applied. Neither may reach the state. */
  readonly root: string;
  readonly planDir?: string;
  readonly kube: KubeSettings;
  /** The vault ids of the command line, as `label@file` or `file`, for `ansible-playbook`. */
  readonly vaultIds?: readonly string[];
  /** `<project>/<stack>/<kind>:<id>`, stamped on what the unit deploys. A removal skips what bears another stamp. */
  readonly owner: string;
  /**
   * The `owner` of every unit that the stack has once this run is over. Anything else that this stack stamped is about
   * to be removed, so its objects may be taken over. It is unset when that is not known.
   */
  readonly staying?: readonly string[];
  /** Who is deploying, for `history`. `dirty` means that the work tree differs from the commit. */
  readonly actor: { readonly user: string; readonly commit?: string; readonly dirty?: boolean };
  /** Gives a keyed digest in hex. It is safe to show and store, and stays the same while the unit is in the state. */
  fingerprint(secret: string): string;
  /** What a snapshot shows in a secret's place: `[secret 1a2b3c4d]`, or under `options.reveal` the secret itself. */
  standIn(secret: string): string;
  /** Warns the user of something about a diff or an apply, such as a chart that was rendered offline. */
  note(message: string): void;
  event(event: StepEvent): void;
  /** It is aborted on Ctrl-C. */
  readonly signal: AbortSignal;
  readonly options: HandlerOptions;
}

/** A failure after which `state` is what is really deployed. */
export class PartialFailure<State> extends SpecwaveError {
  constructor(
    problems: readonly Problem[],
    readonly state: State,
  ) {
    super(problems);
  }
}

/** What is deployed already, though the state does not know of it. */
export interface Existing {
  readonly snapshot: Snapshot;
  /** This stack stamped it. */
  readonly ours: boolean;
  /** Another stack stamped it, so it is never taken unasked, even when it is equal. */
  readonly foreign?: boolean;
}

/** What the cluster or the hosts have of a deployed unit. No text holds a secret. */
export interface Live<State> {
  readonly state: State;
  /** The applied snapshot, with each entry that was changed by hand as it is now. Two reads of one thing are equal. */
  readonly live: Snapshot;
  /** What could not be looked at, and why, such as `host web3: it is unreachable`. */
  readonly notChecked?: readonly string[];
  /** What is worth knowing but is no change, such as a key that was added to a Secret by hand. */
  readonly notes?: readonly string[];
}

/** What an apply does besides changing lines. No text holds a secret. */
export interface Effects {
  /** The data that it deletes, such as `PersistentVolumeClaim/app/data`. This needs the same consent as a removal. */
  readonly deletions: readonly string[];
  /** The names of the entries that leave the snapshot, but whose objects stay. */
  readonly kept: readonly string[];
  /** Sentences that the diff, its JSON and the comment show beneath the unit. */
  readonly notes: readonly string[];
  /** Short phrases for the unit's first line, such as `chart 1.2.0 → 1.3.0` and `restarts web1, web2`. */
  readonly summary?: readonly string[];
  /** Changes that no snapshot holds, such as those that a playbook's check mode finds. */
  readonly entries?: readonly EntryChange[];
  /** The names of the entries whose objects are deleted and made again. */
  readonly recreated?: readonly string[];
  /** The hosts on which it changes anything. */
  readonly hosts?: readonly string[];
  /** What could not be tried beforehand, and why, such as a dry run that this account may not make. */
  readonly notChecked?: readonly string[];
}

/** What a rollback would do. */
export interface RollbackPreview extends Partial<Effects> {
  /** The revision that it goes back to. */
  readonly revision: number;
  readonly before: Snapshot;
  readonly after: Snapshot;
  /** The secrets that would get an earlier value, by name, such as `DB_PASSWORD in /etc/api/secrets`. */
  readonly secrets: readonly string[];
}

/** One object of a release. `namespace` is the release's own unless it is set. */
export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface LiveObject {
  readonly object: unknown;
  readonly isSecret: boolean;
}

export interface Revision {
  readonly number: number;
  readonly time: string;
  readonly user?: string;
  readonly commit?: string;
  /** The work tree differed from `commit`. */
  readonly dirty?: boolean;
  readonly outcome: string;
  /** The chart's and the app's version, or the packages'. */
  readonly versions?: string;
  /** The objects or files that differ from the revision before. */
  readonly changed?: readonly string[];
}

export interface UnitStatus {
  readonly state: "deployed" | "pending" | "failed" | "drifted" | "unreachable";
  readonly version?: string;
  readonly detail?: string;
  readonly hosts?: readonly HostStatus[];
}

export interface HostStatus {
  readonly name: string;
  readonly state: UnitStatus["state"];
  readonly version?: string;
  readonly health?: string;
  /** Of a scheduled job. `lastResult` is `success`, `running` or why it failed, such as `exit 3`. Times are in UTC. */
  readonly job?: { readonly lastResult?: string; readonly lastRun?: string; readonly nextRun?: string };
}

export interface LogQuery {
  readonly follow: boolean;
  readonly sinceSeconds?: number;
  /** The last so many lines of each source. Unset: all. */
  readonly lines?: number;
  /** `source` is a host or a pod. The line is masked. */
  onLine(source: string, line: string): void;
}

/**
 * All that the lifecycle knows of one kind of unit.
 * `State` is JSON with a `format` number and no absolute path. Only its top-level field `secrets` is stored encrypted.
 */
export interface UnitHandler<Planned, State> {
  /** Gives the parts of a unit whose change calls for an apply, as JSON. The state keeps a keyed digest of them. */
  digestInputs(unit: Planned, context: HandlerContext): Promise<unknown>;
  /** Renders what the stack wants. It is not called while the digest is unchanged. `previous` keeps random output stable. The unit may hold placeholders, so it reaches no host. */
  renderSnapshot(unit: Planned, previous: Snapshot | undefined, context: HandlerContext): Promise<Snapshot>;
  /** Masks in an older snapshot what a newer one masks, so that a value which has become secret is not printed. */
  maskLike?(older: Snapshot, newer: Snapshot, context: HandlerContext, state?: State): Snapshot;
  /** Looks for what is deployed already of a unit that is not in the state. */
  findExisting(unit: Planned, context: HandlerContext): Promise<Existing | undefined>;
  /** Reads the cluster or the hosts, and changes nothing. `unit` is unset when there is no stack to read. */
  readLive(state: State, applied: Snapshot, context: HandlerContext, unit?: Planned): Promise<Live<State>>;
  /** It is asked when an apply is due: once for the diff, and again just before the apply. It throws if that would fail. */
  effects?(
    unit: Planned,
    state: State | undefined,
    snapshots: { readonly before: Snapshot; readonly after: Snapshot },
    context: HandlerContext,
  ): Promise<Effects>;
  /** Whether an error of `renderSnapshot`, on a unit with placeholders, is about a value that is known. */
  failsWhateverIsUnknown?(unit: Planned, error: unknown): boolean;
  /** The namespace that a release goes into, if this machine can tell. It connects nowhere. */
  namespaceOf?(unit: Planned, context: HandlerContext): string | undefined;
  /** Reads one of the unit's objects for a program. It gives nothing where a preview cannot reach it. */
  readObject?(
    state: State,
    name: ObjectName,
    applied: Snapshot,
    context: HandlerContext,
  ): Promise<LiveObject | undefined>;
  /** Names the entries whose objects stay when the whole unit is removed. */
  kept?(snapshot: Snapshot, state: State): readonly string[];
  /** Names the hosts that a unit is on, or has sent files to. */
  hostNames?(state: State): readonly string[];
  /** Gives the machine that each of those names stands for. */
  machines?(state: State): ReadonlyMap<string, string>;
  /** Names the real thing, however its identity is spelt. What another unit of the stack claims is never removed. */
  physicalId?(unit: Planned, context: HandlerContext): Promise<string>;
  /** Names what an apply would remove, such as `host web3`, so that consent can be asked. It connects nowhere. */
  removals?(unit: Planned, state: State): readonly string[];
  /** Names work that an earlier run left, such as hosts that `--limit` skipped. It should seldom connect. */
  pendingWork(unit: Planned, state: State, context: HandlerContext): readonly string[] | Promise<readonly string[]>;
  /** Throws `PartialFailure` once anything has changed. */
  apply(unit: Planned, state: State | undefined, context: HandlerContext): Promise<State>;
  remove(state: State, context: HandlerContext): Promise<void>;
  status(state: State, context: HandlerContext): Promise<UnitStatus>;
  history(state: State, context: HandlerContext): Promise<readonly Revision[]>;
  /** Says what `rollback` would do with the same arguments, and changes nothing. */
  previewRollback?(
    state: State,
    to: number | undefined,
    context: HandlerContext,
    applied: Snapshot,
  ): Promise<RollbackPreview>;
  /** Gives the snapshot of what is deployed afterwards, so that the next diff shows the way forward. */
  rollback(
    state: State,
    to: number | undefined,
    context: HandlerContext,
    applied: Snapshot,
  ): Promise<{ state: State; snapshot: Snapshot }>;
  /** Runs the unit's own tests, or those that `only` names, and gives their names. It throws if one fails. */
  test?(state: State, only: readonly string[], context: HandlerContext, applied: Snapshot): Promise<readonly string[]>;
  /** Drops ownership stamps and package holds, and stops nothing. With `host`, it gives the state that is left. */
  forget(state: State, host: string | undefined, context: HandlerContext): Promise<State | undefined>;
  /** Reads what the unit's programs have logged. When it follows, it ends once the run is interrupted. */
  logs?(state: State, query: LogQuery, context: HandlerContext, applied: Snapshot): Promise<void>;
  /** Restarts what is deployed, with no new revision. It says in words what it did. */
  restart?(state: State, context: HandlerContext): Promise<string>;
  /** Closes connections when the run ends. */
  close?(): void | Promise<void>;
}
