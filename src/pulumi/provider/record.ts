// How a unit is kept in Pulumi's state. A preview does not print a property whose name starts with `__`.
import { SpecwaveError } from "../../core/errors.ts";
import { rememberHidden } from "../../core/redact.ts";
import { maskHidden } from "../../lifecycle/hidden.ts";
import { type DeployedUnit, type DesiredUnit, describeMetadata, type UnitMetadata } from "../../lifecycle/record.ts";
import { rememberLeaves } from "../../lifecycle/secrets.ts";
import type { Snapshot } from "../../model/handler.ts";
import { unwrapSecret, wrapSecret } from "../../model/resource.ts";
import type { UnitKind } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";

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

function writeSnapshot(unit: DesiredUnit, compared: Snapshot): Snapshot {
  const snapshot = maskHidden(Object.entries(unit.snapshot), unit);
  const shown: Snapshot = Object.fromEntries(snapshot);
  if (unit.metadata.kind !== "release") return shown;
  return mapEntries(shown, (text, name) => (name in compared || text.endsWith(AS_LINES) ? text + AS_LINES : text));
}

function readSnapshot(properties: Properties, { kind }: UnitMetadata): Snapshot {
  const snapshot = (properties[SNAPSHOT_PROPERTY[kind]] ?? {}) as Snapshot;
  if (kind !== "release") return snapshot;
  return mapEntries(snapshot, (text) => (text.endsWith(AS_LINES) ? text.slice(0, -AS_LINES.length) : text));
}

/** `content` holds the fields that may have a hidden value in them, and so are encrypted when the unit has one. */
function toProperties(
  unit: DesiredUnit,
  compared: Snapshot,
  content: object,
  more = {},
  secrets?: unknown,
): Properties {
  const { metadata, key, digest, trigger, args, hidden, cluster, snapshot } = unit;
  const sealed = hidden && { ...content, entries: snapshot };
  const clear = sealed ? { sealed: true } : content;
  return {
    [SNAPSHOT_PROPERTY[metadata.kind]]: writeSnapshot(unit, compared),
    graph: describeMetadata(metadata),
    __digest: digest,
    // This is text so that Pulumi rewrites one string at each step, and hands back the same numbers, nulls and order.
    __unit: JSON.stringify({ format: RECORD_FORMAT, facts: metadata, trigger, ...clear, ...more }),
    __secrets: wrapSecret(JSON.stringify({ key, secrets, args, hidden, sealed })),
    ...(cluster && { __cluster: wrapSecret(JSON.stringify(cluster)) }),
  };
}

/** `entries` is the snapshot, for a caller that puts something else into the snapshot's own property. */
export function toInputs(desired: DesiredUnit, old: DesiredUnit | undefined, entries?: Snapshot): Properties {
  return { ...toProperties(desired, old?.snapshot ?? {}, { entries }), revision: desired.digest.slice(0, 8) };
}

export function toOutputs(deployed: DeployedUnit): Properties {
  const { physicalId, applied, unfinished, attempted, repository, settings, commit, holds } = deployed;
  const { secrets, ...state } = deployed.state as { secrets?: unknown };
  const more = { unfinished, attempted, repository, settings, commit, holds };
  const revision = deployed.digest.slice(0, 8) || "none";
  const content = { state, place: physicalId, applied };
  return { ...toProperties(deployed, deployed.snapshot, content, more, secrets), revision };
}

function readCluster({ __cluster }: Properties): DesiredUnit["cluster"] {
  const text = unwrapSecret(__cluster);
  return typeof text === "string" && text !== UNKNOWN ? JSON.parse(text) : undefined;
}

/** Reads inputs or outputs back. It gives nothing for a resource that is not in the state yet. */
export function tryReadRecord(properties: Properties): DeployedUnit | undefined {
  if (typeof properties.__unit !== "string" || properties.__unit === UNKNOWN) return undefined;
  const { format, facts, sealed: _, ...clear } = JSON.parse(properties.__unit);
  if (!(format <= RECORD_FORMAT)) {
    throw new SpecwaveError({
      message: `this stack's state was written by a newer specwave (format ${format}; this one reads ${RECORD_FORMAT})`,
      hint: "upgrade specwave",
    });
  }
  const { key, secrets, args, hidden, sealed } = JSON.parse(String(unwrapSecret(properties.__secrets)));
  const { place, state, entries, ...rest } = { ...clear, ...sealed };
  const cluster = readCluster(properties);
  rememberLeaves(secrets);
  hidden?.forEach(rememberHidden);
  return {
    ...rest,
    ...(args && { args }),
    ...(hidden && { hidden }),
    ...(cluster && { cluster }),
    metadata: facts,
    physicalId: place,
    key,
    digest: String(properties.__digest),
    snapshot: entries ?? readSnapshot(properties, facts),
    state: secrets === undefined ? state : { ...state, secrets },
  };
}

/** New credentials are no change, so Pulumi stores them among the inputs alone. A failed update keeps its old inputs. */
export function readRecord(outputs: Properties, inputs: Properties = {}): DeployedUnit {
  const record = tryReadRecord(outputs);
  if (!record) throw new SpecwaveError("the state holds a resource of specwave's that specwave did not write");
  const isCurrent = typeof inputs.__unit === "string" && !record.unfinished;
  return isCurrent && (record.cluster || inputs.__cluster) ? { ...record, cluster: readCluster(inputs) } : record;
}
