import type { Plugin } from "../../ansible/plugins.ts";
import type { DataMap } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import type { AnsibleVersion } from "../../jinja/builtin.ts";
import type { StepEvent } from "../../model/handler.ts";
import type { PlaySetting } from "../../model/play.ts";
import type { Diff } from "../module/shell.ts";

/** What the command line says about logging in. A keyword or a variable beats each. */
export interface LoginOptions {
  readonly connection?: string;
  readonly user?: string;
  readonly password?: string;
  readonly privateKey?: string;
  readonly timeout?: number;
  readonly sshCommonArgs?: string;
  readonly sshExtraArgs?: string;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly becomeMethod?: string;
  readonly becomePassword?: string;
  /** Those that a stack gives for its own hosts. */
  readonly keys?: PlaySetting["keys"];
}

export interface PlayOptions {
  readonly check: boolean;
  readonly diff: boolean;
  readonly forks: number;
  readonly verbosity: number;
  readonly tags: readonly string[];
  readonly skipTags: readonly string[];
  /** A host pattern. */
  readonly limit?: string;
  /** The hosts that may be touched at all, whatever the limit says. */
  readonly isAllowed?: (host: string) => boolean;
  readonly startAtTask?: string;
  readonly forceHandlers: boolean;
  readonly extraVars: DataMap;
  readonly inventorySources: readonly string[];
  readonly login: LoginOptions;
  readonly release?: AnsibleVersion;
  /** By default all are allowed, as a playbook can run any command anyway. */
  readonly allowLookups?: readonly string[];
  readonly plugins?: readonly (readonly [kind: "filter" | "test" | "lookup", name: string, plugin: Plugin])[];
  /** The variables of a stack: those beneath the inventory, and those that count as a play's. */
  readonly stack?: { readonly defaults: readonly DataMap[]; layersOf(host: string | undefined): readonly DataMap[] };
  /** Nothing may change, so a task with `check_mode: false` runs only if it is a command that says it changes nothing. */
  readonly isPreview?: boolean;
  readonly signal: AbortSignal;
  /** Asks the user, if there is a terminal. */
  readonly ask?: (question: string, hidden: boolean) => Promise<string>;
}

export type Status = "ok" | "changed" | "skipped" | "failed" | "unreachable";

export interface Heading {
  readonly title: string;
  readonly at: Origin;
  readonly isHandler: boolean;
  readonly isInclude?: boolean;
}

/** How a task, or one item of its loop, ended on one host. No field holds a secret. */
export interface Report {
  readonly task: Heading;
  readonly host: string;
  readonly delegate?: string;
  readonly status: Status;
  /** Set for an item. The report of the whole loop follows, and has `isSummary`. */
  readonly item?: string;
  readonly isSummary?: boolean;
  readonly isIgnored?: boolean;
  /** Check mode passed over it, so a real run may change more than was shown. */
  readonly isUnpredicted?: boolean;
  /** Its result is meant to be read, as that of `debug` is. */
  readonly printsResult?: boolean;
  readonly diffs: readonly Diff[];
  readonly seconds: number;
  /** The result's `msg`. */
  message(): string;
  /** The whole result as JSON. */
  json(indent?: number): string;
}

const OUTCOMES = {
  ok: "unchanged",
  changed: "ok",
  skipped: "skipped",
  failed: "failed",
  unreachable: "failed",
} as const;

export function stepEventOf({ task, host, status, seconds, message }: Report): StepEvent {
  const outcome = OUTCOMES[status];
  return {
    step: task.title,
    host,
    outcome,
    seconds: Number(seconds.toFixed(3)),
    detail: outcome === "failed" ? message() : undefined,
  };
}

export const COUNTERS = ["ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored"] as const;
export type Counts = Record<(typeof COUNTERS)[number], number>;

/** Is told what a run does. */
export interface Observer {
  play?(name: string): void;
  report(report: Report): void;
  included?(task: Heading, what: string, hosts: readonly string[]): void;
  retrying?(task: Heading, host: string, triesLeft: number): void;
  note?(message: string): void;
  warn(message: string): void;
  recap?(counts: ReadonlyMap<string, Counts>): void;
}
