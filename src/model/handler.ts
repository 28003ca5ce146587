import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { LogFields } from "../core/log.ts";

/** What a preview shows of a unit: masked text under a readable key, such as `Deployment/app/api`. */
export type Snapshot = Readonly<Record<string, string>>;

/** One step of a rollout, as progress, JSON logs and metrics report it. */
export interface StepEvent extends LogFields {
  readonly step: string;
  readonly host?: string;
  readonly outcome: "started" | "ok" | "unchanged" | "failed" | "skipped";
  readonly seconds?: number;
  readonly detail?: string;
}

export interface HandlerContext {
  /** The project root, and the saved plan's folder when one is applied. Neither may reach the state. */
  readonly root: string;
  readonly planDir?: string;
  /** `<project>/<stack>/<kind>:<id>`, stamped on what the unit deploys. A delete skips what bears another stamp. */
  readonly owner: string;
  /**
   * The `owner` of every unit that the stack has once this run is over. Anything else that this stack stamped is about
   * to be removed, so its objects may be taken over. Unset when that is not known.
   */
  readonly staying?: readonly string[];
  /** Who is deploying, for `history`. */
  readonly actor: { readonly user: string; readonly commit?: string };
  /** A keyed digest, in hex: safe to show and store, and the same for as long as the unit is in the state. */
  fingerprint(secret: string): string;
  /** What a view shows in a secret's place: `[secret 1a2b3c4d]`, or under `options.reveal` the secret itself. */
  standIn(secret: string): string;
  /** Something the user should know about a preview or an apply, such as "no cluster: rendered offline". */
  note(message: string): void;
  event(event: StepEvent): void;
  /** Aborted on Ctrl-C. */
  readonly signal: AbortSignal;
  /** The run's flags. */
  readonly options: {
    readonly adopt: boolean;
    /** The state may be wrong about the real thing: `--refresh`, drift, or a run that was killed. */
    readonly refresh: boolean;
    /** The names of the hosts that `--limit` matched. */
    readonly limit?: readonly string[];
    readonly skipUnreachable: boolean;
    /** `--prune`: an upgrade also drops the keys that were added by hand to a Secret or ConfigMap. */
    readonly prune?: boolean;
    /** Hosts that have left a service keep it for now, as pending work. A later apply of the run removes it. */
    readonly deferRemovals?: boolean;
    /** `--show-sensitive-diffs`: `describe` and `discover` mask nothing. Such a view is printed, never stored. */
    readonly reveal?: boolean;
  };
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

/** What an apply does besides changing lines. No text holds a secret. */
export interface Effects {
  /** Data that it deletes, such as `PersistentVolumeClaim/app/data`. This needs the same consent as a removal. */
  readonly deletions: readonly string[];
  /** The names of entries that leave the view, but whose objects stay. */
  readonly kept: readonly string[];
  /** Sentences that the diff, its JSON and the comment show beneath the unit. */
  readonly notes: readonly string[];
}

export interface Revision {
  readonly number: number;
  readonly time: string;
  readonly user?: string;
  readonly commit?: string;
  readonly outcome: string;
}

export interface UnitStatus {
  readonly state: "deployed" | "pending" | "failed" | "drifted" | "unreachable";
  readonly version?: string;
  readonly detail?: string;
  readonly hosts?: readonly { name: string; state: UnitStatus["state"]; version?: string; health?: string }[];
}

/**
 * All that the provider and the day-two commands know of one kind of unit. It is free of Pulumi.
 * `State` is JSON with a `format` number and no absolute path. Only its top-level field `secrets` is stored encrypted.
 */
export interface UnitHandler<Planned, State> {
  /** The parts of a unit whose change calls for an apply, as JSON. The provider keeps a keyed digest of it. */
  digestInputs(unit: Planned, context: HandlerContext): Promise<unknown>;
  /** The wanted view. It is not called when the digest is unchanged; `previous` keeps random output stable. */
  renderSnapshot(unit: Planned, previous: Snapshot | undefined, context: HandlerContext): Promise<Snapshot>;
  /** With no state: what is deployed already, to compare with the wanted view. */
  findExisting(unit: Planned, context: HandlerContext): Promise<Existing | undefined>;
  /** Asked only when an apply or an adoption is due: once for the preview, and again just before the apply. */
  effects?(
    unit: Planned,
    state: State | undefined,
    views: { readonly before: Snapshot; readonly after: Snapshot },
    context: HandlerContext,
  ): Promise<Effects>;
  /** The names of the entries whose objects stay when the whole unit is removed. */
  kept?(snapshot: Snapshot, state: State): readonly string[];
  /** The hosts that a unit is on, or has sent files to. */
  hostNames?(state: State): readonly string[];
  /** Names the real thing, however its identity is spelt. What another unit of the stack claims is never removed. */
  physicalId?(unit: Planned, context: HandlerContext): Promise<string>;
  /** What an apply would remove, such as `host web3`, so that consent can be asked. It connects nowhere. */
  removals?(unit: Planned, state: State): readonly string[];
  /** Why an apply is owed though nothing was edited: pending hosts, a failed revision. It should seldom connect. */
  pendingWork(unit: Planned, state: State, context: HandlerContext): readonly string[] | Promise<readonly string[]>;
  /** Throws `PartialFailure` once anything has changed. */
  apply(unit: Planned, state: State | undefined, context: HandlerContext): Promise<State>;
  /** Looks at the real thing. `live` replaces the entries of `applied` that were changed by hand. */
  readLive(state: State, applied: Snapshot, context: HandlerContext): Promise<{ state: State; live: Snapshot }>;
  remove(state: State, context: HandlerContext): Promise<void>;
  status(state: State, context: HandlerContext): Promise<UnitStatus>;
  history(state: State, context: HandlerContext): Promise<readonly Revision[]>;
  /** Gives the view of what is deployed afterwards, so that the next preview shows the way forward. */
  rollback(
    state: State,
    to: number | undefined,
    context: HandlerContext,
    applied: Snapshot,
  ): Promise<{ state: State; snapshot: Snapshot }>;
  /** Drops ownership and holds, and stops nothing. With `host`, the state that is left; else `undefined`. */
  forget(state: State, host: string | undefined, context: HandlerContext): Promise<State | undefined>;
  /** Closes connections when the run ends. */
  close?(): void | Promise<void>;
}
