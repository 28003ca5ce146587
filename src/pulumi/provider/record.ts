// How a unit is kept in Pulumi's state. A preview does not print a property whose name starts with `__`.
import { SpecwaveError } from "../../core/errors.ts";
import { type DeployedUnit, type DesiredUnit, describeMetadata, type UnitMetadata } from "../../lifecycle/record.ts";
import { rememberLeaves } from "../../lifecycle/secrets.ts";
import type { Snapshot } from "../../model/handler.ts";
import { unwrapSecret, wrapSecret } from "../../model/resource.ts";
import type { UnitKind } from "../../model/unit.ts";

const RECORD_FORMAT = 1;

export type Properties = Record<string, unknown>;

/** The property under which a preview shows each kind's snapshot. */
export const SNAPSHOT_PROPERTY = { release: "manifests", service: "files", task: "task" } as const satisfies Record<
  UnitKind,
  string
>;

/**
 * Pulumi compares a text that is one YAML document key by key, and prints all of it around the change. With this at
 * its end, it prints the changed lines. A new entry goes without, and is then printed as YAML and not as one long string.
 */
const AS_LINES = "---\n";

const mapEntries = (snapshot: Snapshot, change: (text: string, name: string) => string): Snapshot =>
  Object.fromEntries(Object.entries(snapshot).map(([name, text]) => [name, change(text, name)]));

function writeSnapshot({ metadata, snapshot }: DesiredUnit, compared: Snapshot): Snapshot {
  if (metadata.kind !== "release") return snapshot;
  return mapEntries(snapshot, (text, name) => (name in compared || text.endsWith(AS_LINES) ? text + AS_LINES : text));
}

function readSnapshot(properties: Properties, { kind }: UnitMetadata): Snapshot {
  const snapshot = (properties[SNAPSHOT_PROPERTY[kind]] ?? {}) as Snapshot;
  if (kind !== "release") return snapshot;
  return mapEntries(snapshot, (text) => (text.endsWith(AS_LINES) ? text.slice(0, -AS_LINES.length) : text));
}

function toProperties(unit: DesiredUnit, compared: Snapshot, more: object, secrets?: unknown): Properties {
  const { metadata, key, digest, trigger } = unit;
  return {
    [SNAPSHOT_PROPERTY[metadata.kind]]: writeSnapshot(unit, compared),
    graph: describeMetadata(metadata),
    __digest: digest,
    // This is text so that Pulumi rewrites one string at each step, and hands back the same numbers, nulls and order.
    __unit: JSON.stringify({ format: RECORD_FORMAT, facts: metadata, trigger, ...more }),
    __secrets: wrapSecret(JSON.stringify({ key, secrets })),
  };
}

export function toInputs(desired: DesiredUnit, old: DesiredUnit | undefined): Properties {
  return { ...toProperties(desired, old?.snapshot ?? {}, {}), revision: desired.digest.slice(0, 8) };
}

export function toOutputs(deployed: DeployedUnit): Properties {
  const { physicalId, applied, unfinished, attempted, repository, settings, commit, holds } = deployed;
  const { secrets, ...state } = deployed.state as { secrets?: unknown };
  const more = { state, place: physicalId, applied, unfinished, attempted, repository, settings, commit, holds };
  const revision = deployed.digest.slice(0, 8) || "none";
  return { ...toProperties(deployed, deployed.snapshot, more, secrets), revision };
}

/** Reads inputs or outputs back. It gives nothing for a resource that is not in the state yet. */
export function tryReadRecord(properties: Properties): DeployedUnit | undefined {
  if (typeof properties.__unit !== "string") return undefined;
  const { format, facts, place, state, ...rest } = JSON.parse(properties.__unit);
  if (!(format <= RECORD_FORMAT)) {
    throw new SpecwaveError({
      message: `this stack's state was written by a newer specwave (format ${format}; this one reads ${RECORD_FORMAT})`,
      hint: "upgrade specwave",
    });
  }
  const { key, secrets } = JSON.parse(String(unwrapSecret(properties.__secrets)));
  rememberLeaves(secrets);
  return {
    ...rest,
    metadata: facts,
    physicalId: place,
    key,
    digest: String(properties.__digest),
    snapshot: readSnapshot(properties, facts),
    state: secrets === undefined ? state : { ...state, secrets },
  };
}

export function readRecord(properties: Properties): DeployedUnit {
  const record = tryReadRecord(properties);
  if (record) return record;
  throw new SpecwaveError("the state holds a resource of specwave's that specwave did not write");
}
