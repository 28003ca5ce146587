import type { FromProgram } from "./from-program.ts";
import type { PlannedRelease } from "./release.ts";
import type { PlannedService } from "./service.ts";
import type { PlannedTask } from "./task.ts";
import type { Unit } from "./unit.ts";

export type PlannedUnit = (PlannedRelease | PlannedService | PlannedTask) & { readonly program?: FromProgram };

/** A unit of a program that has values which are not known until other resources are deployed. */
export interface DraftUnit extends Unit {
  readonly protect?: boolean;
  readonly engine?: PlannedRelease["engine"] | "playbook";
  /** The names of those values. */
  readonly unknown: readonly string[];
  /** The unit with placeholders for them, and again with other ones. Each is unset if it does not build. */
  readonly unit?: PlannedUnit;
  readonly twin?: PlannedUnit;
  readonly program: FromProgram;
}

/** The `group` of a service that matches no host. */
export interface UnmatchedGroup {
  readonly group: string;
  /** The pattern names something that is no group or host of this inventory. */
  readonly unknown: boolean;
}

/**
 * A stack with everything rendered: plain JSON data with no absolute path.
 * Every secret in it is inside a `MarkedText` or a `MarkedJson`, which is how it gets sealed and masked.
 */
export interface Plan {
  /** A manifest's `project`. */
  readonly project?: string;
  readonly stack: string;
  /** Each after the units that it needs. */
  readonly units: readonly PlannedUnit[];
  /** Services whose `group` matches no host of this stack. */
  readonly absent: readonly string[];
  /** For each of `absent`, by its name. An older saved plan lacks it. */
  readonly unmatched?: Readonly<Record<string, UnmatchedGroup>>;
  /** The releases that a helmfile marks `installed: false`. */
  readonly uninstalled?: readonly string[];
  /** The ports of each service that has any, as they are on its first host. An older saved plan lacks it. */
  readonly ports?: Readonly<Record<string, Readonly<Record<string, number>>>>;
  /** Each group's hosts, ancestors included, so that `--limit` needs no inventory. */
  readonly groups: Readonly<Record<string, readonly string[]>>;
}
