import { SpecwaveError } from "../../core/errors.ts";
import { rememberLeaves } from "../../lifecycle/secrets.ts";
import { unwrapSecret, wrapSecret } from "../../model/resource.ts";
import { describeKey, keyOf, type Unit, type UnitKind } from "../../model/unit.ts";
import type { View } from "../../provider/handler.ts";

// How a unit is kept in Pulumi's state. A preview does not print a property whose name starts with `__`.

const RECORD_FORMAT = 1;

export type Properties = Record<string, unknown>;

/** What the state knows of a unit besides its content. */
export interface UnitFacts extends Unit {
  readonly protect: boolean;
  /** Set for a release. */
  readonly engine?: "helm" | "kubernetes";
}

/** A unit as the stack wants it: the resource's inputs. */
export interface Wanted {
  readonly facts: UnitFacts;
  /** The key of this unit's digests. It is a secret of the state, so any secrets provider protects it. */
  readonly key: string;
  /** Of all that calls for an apply. */
  readonly digest: string;
  readonly view: View;
}

/** A unit as it is deployed: the resource's outputs. `digest` is empty when no stack is known to match it. */
export interface Deployed extends Wanted {
  /** The handler's own. */
  readonly state: unknown;
  /** The real thing's name, however the unit's identity is spelt. */
  readonly place?: string;
  /** The view that was applied, when a refresh found that `view` has drifted from it. */
  readonly applied?: View;
  /** Why the state may be wrong about the real thing. */
  readonly unfinished?: "the last apply failed" | "the last run was killed";
}

/** The property under which a preview shows each kind's view. */
export const VIEW_PROPERTY = { release: "manifests", service: "files", task: "task" } as const satisfies Record<
  UnitKind,
  string
>;

/** A unit's labels, needs and protection as lines for a diff. */
export function describeFacts({ labels, needs, protect }: UnitFacts): string {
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

/**
 * Pulumi compares a text that is one YAML document key by key, and prints all of it around the change. With this at
 * its end, it prints the changed lines. A new entry goes without, and is then printed as YAML and not as one long string.
 */
const AS_LINES = "---\n";

const mapView = (view: View, change: (text: string, name: string) => string): View =>
  Object.fromEntries(Object.entries(view).map(([name, text]) => [name, change(text, name)]));

function writeView({ facts, view }: Wanted, compared: View): View {
  if (facts.kind !== "release") return view;
  return mapView(view, (text, name) => (name in compared || text.endsWith(AS_LINES) ? text + AS_LINES : text));
}

function readView(properties: Properties, { kind }: UnitFacts): View {
  const view = (properties[VIEW_PROPERTY[kind]] ?? {}) as View;
  if (kind !== "release") return view;
  return mapView(view, (text) => (text.endsWith(AS_LINES) ? text.slice(0, -AS_LINES.length) : text));
}

function toProperties(wanted: Wanted, compared: View, more: object, secrets?: unknown): Properties {
  const { facts, key, digest } = wanted;
  return {
    [VIEW_PROPERTY[facts.kind]]: writeView(wanted, compared),
    graph: describeFacts(facts),
    __digest: digest,
    // As text: Pulumi then rewrites one string at each step, and hands back the same numbers, nulls and order.
    __unit: JSON.stringify({ format: RECORD_FORMAT, facts, ...more }),
    __secrets: wrapSecret(JSON.stringify({ key, secrets })),
  };
}

export function toInputs(wanted: Wanted, old: Wanted | undefined): Properties {
  return { ...toProperties(wanted, old?.view ?? {}, {}), revision: wanted.digest.slice(0, 8) };
}

export function toOutputs(deployed: Deployed): Properties {
  const { place, applied, unfinished } = deployed;
  const { secrets, ...state } = deployed.state as { secrets?: unknown };
  const revision = deployed.digest.slice(0, 8) || "none";
  return { ...toProperties(deployed, deployed.view, { state, place, applied, unfinished }, secrets), revision };
}

/** Reads inputs or outputs back. Nothing comes of a resource that is not in the state yet. */
export function tryReadRecord(properties: Properties): Deployed | undefined {
  if (typeof properties.__unit !== "string") return undefined;
  const { format, facts, state, ...rest } = JSON.parse(properties.__unit);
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
    facts,
    key,
    digest: String(properties.__digest),
    view: readView(properties, facts),
    state: secrets === undefined ? state : { ...state, secrets },
  };
}

export function readRecord(properties: Properties): Deployed {
  const record = tryReadRecord(properties);
  if (record) return record;
  throw new SpecwaveError("the state holds a resource of specwave's that specwave did not write");
}

export const nameOf = ({ facts }: Wanted): string => describeKey(keyOf(facts));
