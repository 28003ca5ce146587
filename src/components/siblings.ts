// The units that stand alone in a program, among which `needs` and other services' ports are looked up.

import { type DataMap, fromPlain, isPlainObject } from "../core/data.ts";
import { formatOrigin, Gatherer, type Origin, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { validate } from "../core/validate.ts";
import { type DeclaredUnit, linkUnits } from "../graph/edges.ts";
import { normalizeIdentity } from "../graph/identity.ts";
import { labelsSchema, type NeedsConfig, needsSchema } from "../graph/schema.ts";
import { describeKey, keyOf, type Need, type Unit, type UnitKey } from "../model/unit.ts";
import { isKnownNow } from "./inputs.ts";
import { type Registration, tryFindRegistration } from "./results.ts";
import type { UnitReference } from "./types.ts";
import { declareUnits } from "./unit.ts";

export interface Sibling extends Pick<Unit, "kind" | "id"> {
  /** The release's identity or the service's name, which `id` need not be. */
  readonly realId: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly at: Origin;
  readonly register: Registration;
}

const siblings = new Map<UnitKey, Sibling>();
/** For each unit whose needs are settled, the units that there were then. */
const linked = new Map<Sibling, ReadonlySet<Sibling>>();
const declarations = new WeakMap<Sibling, DeclaredUnit>();

export const addSibling = (sibling: Sibling): void => void siblings.set(keyOf(sibling), sibling);

let declared = { count: 0, done: Promise.resolve<unknown>(undefined) };

/** Units that are made together are declared in one call. */
export function declareSiblings(): Promise<unknown> {
  if (declared.count < siblings.size) declared = { count: siblings.size, done: declareUnits([...siblings.keys()]) };
  return declared.done;
}

function referencesOf({ kind, id, args, at }: Sibling): readonly UnitReference[] {
  if (!Array.isArray(args.needs)) return [];
  const wrong = args.needs.findIndex((each) => !tryFindRegistration(each));
  if (wrong < 0) return args.needs;
  const hint =
    "list components, or units of a Platform such as `platform.release(…)`; for any other resource, use `dependsOn`";
  throw new SpecwaveError({
    at,
    message: `${kind} ${id}: needs[${wrong}] is not a release, a service or a task`,
    hint,
  });
}

/** A need may give a unit's real name, where only one unit has that. */
function withPulumiNames(needs: NeedsConfig): NeedsConfig {
  const rename = (kind: Unit["kind"], named: NeedsConfig["releases"] = {}): NeedsConfig["releases"] =>
    Object.fromEntries(
      Object.entries(named).map(([name, options]) => {
        const realId = kind === "release" ? normalizeIdentity(name) : name;
        const found = [...siblings.values()].filter((each) => each.kind === kind && each.realId === realId);
        return [
          siblings.has(keyOf({ kind, id: realId })) || found.length !== 1 ? name : (found[0]?.id ?? name),
          options,
        ];
      }),
    );
  return { ...needs, releases: rename("release", needs.releases), services: rename("service", needs.services) };
}

function declare(sibling: Sibling): DeclaredUnit {
  const { kind, id, args, at } = sibling;
  const known = declarations.get(sibling);
  if (known) return { ...known, needs: withPulumiNames(known.needs) };
  // References to siblings count as names here, so that a cycle through one of them is found.
  const referred = referencesOf(sibling).flatMap(({ unit }) => siblings.get(unit) ?? []);
  const named = (wanted: Unit["kind"]): object =>
    Object.fromEntries(referred.filter((each) => each.kind === wanted).map((each) => [each.id, {}]));
  const written = Array.isArray(args.needs)
    ? { releases: named("release"), services: named("service"), tasks: named("task") }
    : (args.needs ?? {});
  const labels = validate(labelsSchema, fromPlain(args.labels ?? {}), at);
  declarations.set(sibling, {
    kind,
    id,
    labels,
    needs: validate(needsSchema, fromPlain(written), at),
    locate: () => at,
  });
  return declare(sibling);
}

function refuseLostEdges(sibling: Sibling, units: readonly Unit[]): void {
  const matching = units.filter(({ needs }) =>
    needs.some(({ unit, type }) => type === "labels" && unit === keyOf(sibling)),
  );
  const earlier = matching
    .flatMap((unit) => siblings.get(keyOf(unit)) ?? [])
    .filter((each) => linked.get(each)?.has(sibling) === false);
  throwIfAny(
    earlier.map((other) => ({
      at: sibling.at,
      message: `${describeKey(keyOf(sibling))} has the labels that ${describeKey(keyOf(other))} (${formatOrigin(other.at)}) needs, but is made too late`,
      hint: "make it first, with no `await` in between, or name it there by reference: `needs: [unit]`",
    })),
  );
}

/** A unit's labels and edges, and how to register what each edge leads to. */
export function linkSibling(
  sibling: Sibling,
): Pick<Unit, "labels" | "needs"> & { registrations: Map<UnitKey, Registration> } {
  const key = keyOf(sibling);
  const all = new Map(siblings).set(key, sibling);
  // A sibling that is wrong reports that itself.
  const declareOther = (other: Sibling): DeclaredUnit =>
    new Gatherer().attempt(() => declare(other)) ?? { ...other, labels: {}, needs: {}, locate: () => other.at };
  const { units, problems } = linkUnits(
    [...all.values()].map((each) => (each === sibling ? declare(each) : declareOther(each))),
  );
  const late = "if it is made after an `await`, or is in a Platform, name it by reference: `needs: [unit]`";
  throwIfAny(
    (problems.get(key) ?? []).map((each) => (each.hint?.startsWith("define it") ? { ...each, hint: late } : each)),
  );
  refuseLostEdges(sibling, units);
  linked.set(sibling, new Set(all.values()));

  const { labels = {}, needs: found = [] } = units.find((unit) => keyOf(unit) === key) ?? {};
  const references = referencesOf(sibling);
  const outside = [...new Set(references.map(({ unit }) => unit))].filter((unit) => !all.has(unit));
  const registrations = new Map<UnitKey, Registration>([
    ...found.map(({ unit }) => [unit, all.get(unit)?.register as Registration] as const),
    ...references.map((each) => [each.unit, tryFindRegistration(each) as Registration] as const),
  ]);
  return { labels, needs: [...found, ...outside.map((unit): Need => ({ unit, type: "required" }))], registrations };
}

/** A port that is an Output is not shared: each service would have to wait for it, though few read it. */
export function siblingPorts(): DataMap {
  const services = [...siblings.values()].filter(({ kind }) => kind === "service");
  const unshared = (why: string): string => `{{ undef(hint='${why}') }}`;
  const portsOf = ({ realId, args: { ports = {} } }: Sibling): unknown => {
    const twins = services.filter(
      (each) => each.realId === realId && JSON.stringify(each.args.ports ?? {}) !== JSON.stringify(ports),
    );
    if (twins.length > 0) return unshared("several services have this name, and their ports differ");
    const late = unshared("this port is an Output: pass the `ports` of that service instead");
    if (!isPlainObject(ports)) return ports === null ? {} : late;
    return Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, isKnownNow(port) ? port : late]));
  };
  return new Map(services.map((service) => [service.realId, fromPlain(portsOf(service))]));
}
