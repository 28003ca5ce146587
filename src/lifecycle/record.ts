import type { FromProgram } from "../model/from-program.ts";
import type { Existing, Snapshot } from "../model/handler.ts";
import type { Hold } from "../model/hold.ts";
import type { DraftUnit, PlannedUnit } from "../model/plan.ts";
import { describeKey, keyOf, type Unit } from "../model/unit.ts";
import type { DeployedCommit } from "./commits.ts";
import type { Repository } from "./repository.ts";
import type { SettingDigests } from "./settings.ts";

/** What the state knows of a unit besides its content. */
export interface UnitMetadata extends Unit {
  readonly protect: boolean;
  /** A release's engine, or `playbook` for a task that is one. */
  readonly engine?: "helm" | "kubernetes" | "playbook";
  /** A service's host pattern, as it was when the service was last applied. */
  readonly group?: string;
  /** The release's identity or the service's name, where a program gave the unit another `id`. */
  readonly realId?: string;
}

/** A unit as the stack wants it. */
export interface DesiredUnit extends Pick<FromProgram, "cluster" | "args" | "hidden"> {
  readonly metadata: UnitMetadata;
  /** The key of this unit's digests. It is a secret of the state, so any secrets provider protects it. */
  readonly key: string;
  /** The digest of everything whose change calls for an apply. */
  readonly digest: string;
  /** What makes a task's command run, where that is not `digest`. It never returns to an earlier value. */
  readonly trigger?: string;
  readonly snapshot: Snapshot;
  /** A short digest of each setting, so that a diff can name those that changed. */
  readonly settings?: SettingDigests;
}

/** A desired unit with all that was found out about it. It stays in memory, so its secrets never reach the state. */
export interface PreparedUnit extends DesiredUnit {
  readonly unit: PlannedUnit;
  readonly physicalId?: string;
  readonly existing?: Existing;
}

/** A unit as it is deployed. Its `digest` is empty when no stack is known to match it. */
export interface DeployedUnit extends DesiredUnit {
  /** The handler's own state. */
  readonly state: unknown;
  /** The real thing's name, however the unit's identity is spelt. */
  readonly physicalId?: string;
  /** The snapshot that was applied, when a refresh found that `snapshot` has drifted from it. */
  readonly applied?: Snapshot;
  /** Why the state may be wrong about the real thing. */
  readonly unfinished?: "the last apply failed" | "the last run was killed";
  /** The digest of an apply that failed or was killed. Pulumi keeps the inputs from before such an apply. */
  readonly attempted?: string;
  /** The repository that deployed it. */
  readonly repository?: Repository;
  readonly commit?: DeployedCommit;
  readonly holds?: readonly Hold[];
}

const namesOf = (id: string, { name = id }: FromProgram = {}): Pick<UnitMetadata, "id" | "realId"> =>
  name === id ? { id } : { id: name, realId: id };

export function metadataOf(unit: PlannedUnit): UnitMetadata {
  const { kind, id, labels, needs, program } = unit;
  const engine = unit.kind === "service" ? undefined : unit.engine;
  const group = unit.kind === "service" ? unit.group : undefined;
  return { kind, ...namesOf(id, program), labels, needs, protect: unit.kind !== "task" && unit.protect, engine, group };
}

export function draftMetadata({ kind, id, labels, needs, protect = false, engine, program }: DraftUnit): UnitMetadata {
  return { kind, ...namesOf(id, program), labels, needs, protect, engine };
}

/** A unit's labels, needs and protection as lines for a diff. */
export function describeMetadata({ labels, needs, protect }: UnitMetadata): string {
  const lines = [
    ...Object.entries(labels).map(([name, value]) => `label ${name}=${value}`),
    ...needs.map(({ unit, type }) => `needs ${describeKey(unit)}${type === "required" ? "" : ` (${type})`}`),
    ...(protect ? ["protected"] : []),
  ];
  return lines
    .sort()
    .map((line) => `${line}\n`)
    .join("");
}

export const nameOf = ({ metadata }: DesiredUnit): string => describeKey(keyOf(metadata));
