// What a program reads of a unit. Each value resolves once the unit is ready, and carries the dependency on it.
import * as pulumi from "@pulumi/pulumi";
import { parseIdentity } from "../graph/identity.ts";
import { OBJECT_FUNCTION, wrapSecret } from "../model/resource.ts";
import type { UnitKey } from "../model/unit.ts";
import { isKnown, unknownValue } from "../pulumi/internals.ts";
import { keepOutputOf } from "./command-inputs.ts";
import { runError } from "./deferred.ts";
import { invokeProvider } from "./invoke.ts";
import type { ReleaseResults, ServiceResults, TaskResults, UnitReference } from "./types.ts";
import type { RegisteredUnit } from "./unit.ts";

/** It gives nothing for a unit that this run leaves out. */
export type Registration = () => Promise<RegisteredUnit | undefined>;

const registrations = new WeakMap<object, Registration>();

export function link<Reference extends UnitReference>(reference: Reference, registration: Registration): Reference {
  registrations.set(reference, registration);
  return reference;
}

export const tryFindRegistration = (reference: unknown): Registration | undefined =>
  registrations.get(reference as object);

const UNKNOWN = unknownValue(pulumi);

/** A unit that cannot be registered has ended the program with its own error, so what would follow from it never starts. */
const forever = new Promise<never>(() => {});

function whenReady<T>(registration: Registration, read: (unit: RegisteredUnit) => pulumi.Input<T>): pulumi.Output<T> {
  async function wait(): Promise<pulumi.Output<T> | T> {
    // A component's constructor must end before it registers anything.
    await new Promise(setImmediate);
    const unit = await registration().catch(() => forever);
    if (!unit) return UNKNOWN;
    const urns = (await unit.resources).map(({ urn }) => urn);
    return pulumi.all(urns).apply(() => read(unit)) as pulumi.Output<T>;
  }
  return pulumi.output(wait()) as pulumi.Output<T>;
}

interface StoredState {
  readonly namespace?: string;
  readonly revision?: number;
  readonly chart?: string;
}

/** A preview has a unit's state only if the unit stays as it is. */
function stateOf({ outputs }: RegisteredUnit): pulumi.Output<StoredState> {
  return outputs.__unit.apply((text = "{}") => {
    const { state, sealed } = JSON.parse(text);
    return sealed
      ? outputs.__secrets.apply((secrets) => JSON.parse(secrets).sealed.state ?? UNKNOWN)
      : (state ?? UNKNOWN);
  });
}

/** Results are made when they are first read, so that one which cannot be had fails no program that does without it. */
function lazily<Results extends object>(
  target: object,
  makers: { [Key in keyof Results]: () => Results[Key] },
): Results {
  for (const [name, make] of Object.entries<() => unknown>(makers)) {
    let made: unknown;
    Object.defineProperty(target, name, { get: () => (made ??= make()) });
  }
  return target as Results;
}

function readObject(unit: RegisteredUnit, name: object): pulumi.Output<never> {
  const { __unit, __secrets, __digest, manifests, urn } = unit.outputs;
  const parts = pulumi.unsecret(
    pulumi.all({ state: stateOf(unit), urn, __unit, __secrets, __digest, manifests } as Record<
      string,
      pulumi.Output<unknown>
    >),
  );
  return parts.apply(async ({ urn: address, state: _, ...outputs }) => {
    const { cluster } = unit.program ?? {};
    const request = JSON.stringify({ urn: address, outputs, cluster, name, isPreview: pulumi.runtime.isDryRun() });
    const { refusal, object, isSecret } = await invokeProvider(OBJECT_FUNCTION, {
      request: wrapSecret(request),
    });
    if (refusal) throw runError(refusal);
    if (object === undefined) return UNKNOWN;
    return isSecret ? pulumi.secret(JSON.parse(object)) : JSON.parse(object);
  }) as pulumi.Output<never>;
}

/** Gives `target` the results of the release `id`. */
export function releaseResults(target: object, id: string, registration: Registration): Omit<ReleaseResults, "unit"> {
  const { name, namespace } = parseIdentity(id);
  const fromHelm = <T>(what: string, read: (unit: RegisteredUnit) => pulumi.Input<T>): pulumi.Output<T> =>
    whenReady(registration, (unit) => {
      if (unit.engine !== "kubernetes") return read(unit);
      throw runError(`release ${id}: \`${what}\` comes from Helm's record, and engine "kubernetes" keeps none`);
    });
  async function findNamespace(unit: RegisteredUnit): Promise<pulumi.Input<string>> {
    const { __namespace } = unit.outputs;
    const isPreviewed = pulumi.runtime.isDryRun() && (await isKnown(__namespace));
    const stored = stateOf(unit).apply((state) => state.namespace ?? UNKNOWN);
    return isPreviewed
      ? __namespace.apply((previewed) => (previewed === undefined ? stored : pulumi.output(previewed)))
      : stored;
  }
  return lazily<Omit<ReleaseResults, "unit">>(target, {
    name: () => whenReady(registration, () => name),
    namespace: () =>
      namespace
        ? whenReady(registration, () => namespace)
        : fromHelm("namespace", (unit) => pulumi.output(findNamespace(unit))),
    revision: () => fromHelm("revision", (unit) => stateOf(unit).apply((state) => state.revision ?? UNKNOWN)),
    chartVersion: () =>
      fromHelm("chartVersion", (unit) => stateOf(unit).apply(({ chart }) => chart?.split(" ").at(-1) ?? UNKNOWN)),
    object: () => (kind, object, within) =>
      fromHelm("object", (unit) => readObject(unit, { kind, name: object, namespace: within })),
  });
}

export function serviceResults(target: object, registration: Registration): Omit<ServiceResults, "unit"> {
  return lazily<Omit<ServiceResults, "unit">>(target, {
    hosts: () => whenReady(registration, ({ hosts }) => hosts ?? UNKNOWN),
    ports: () =>
      whenReady(registration, ({ ports, arePortsSecret }) =>
        arePortsSecret ? pulumi.secret(ports ?? UNKNOWN) : (ports ?? UNKNOWN),
      ),
  });
}

export function taskResults(target: object, key: UnitKey, registration: Registration): Omit<TaskResults, "unit"> {
  return lazily<Omit<TaskResults, "unit">>(target, {
    stdout() {
      keepOutputOf.add(key);
      return whenReady(registration, ({ readOutput }) => readOutput?.() ?? UNKNOWN);
    },
  });
}
