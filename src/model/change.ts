import type { UnitKey } from "./unit.ts";

/** One object or file that differs. A side is unset where the entry does not exist. */
export interface EntryChange {
  readonly name: string;
  readonly before?: string;
  readonly after?: string;
  /** The entry leaves the unit, but its object stays in the cluster. */
  readonly kept?: boolean;
  /** `before` is what somebody made of it by hand. */
  readonly byHand?: boolean;
  /** Its object is deleted and made again. */
  readonly recreated?: boolean;
}

/**
 * `adopt` means that the unit is deployed already, though it is not in the state.
 * `rename` means that only its record goes, since another unit is now the same real thing.
 */
export type Action = "create" | "adopt" | "update" | "remove" | "rename";

/** What a run will do to one unit. Its text is masked. */
export interface UnitChange {
  readonly unit: UnitKey;
  readonly action: Action;
  readonly entries: readonly EntryChange[];
  /** Why the unit is applied, where the entries do not show it. */
  readonly reasons: readonly string[];
  /** The parts of the unit that go, such as `host web3`. */
  readonly removals: readonly string[];
  /** The data that an upgrade deletes, such as `PersistentVolumeClaim/app/data`. */
  readonly deletions?: readonly string[];
  /** What else a reviewer should know, such as a key that was added by hand and stays. */
  readonly notes?: readonly string[];
  /** What matters most, in short phrases such as `restarts web1, web2`. */
  readonly summary?: readonly string[];
  /** The hosts on which anything changes. */
  readonly hosts?: readonly string[];
  /** What could not be tried beforehand. */
  readonly notChecked?: readonly string[];
  /** Why this run does not make the change. */
  readonly waits?: string;
}

/** A sentence about one unit. */
export interface Remark {
  readonly unit: UnitKey;
  readonly text: string;
}

export interface DiffReport {
  readonly stack: string;
  readonly changes: readonly UnitChange[];
  readonly unchanged: readonly UnitKey[];
  /** The URNs of the user's own resources that are created too. */
  readonly others?: readonly string[];
  /** What could not be compared with the real thing. */
  readonly notChecked?: readonly Remark[];
  /** What is worth knowing of the units that have no change, such as who holds them. */
  readonly notes?: readonly Remark[];
  /** Why `up` would stop before any change. */
  readonly refusals?: readonly string[];
}

/** Whether a change takes something away, and so needs more consent than `--yes`. */
export const isDestructive = ({ action, removals, deletions = [] }: UnitChange): boolean =>
  action === "remove" || removals.length + deletions.length > 0;
