// The order in which nelm applies the objects of one release.
import { type KubeObject, listAt, valueAt } from "../../kube/manifest.ts";
import { referencesOf } from "../../kube/pod-spec.ts";
import { type Dependency, NelmAnnotations, type NelmPolicy } from "./annotations.ts";

/** What must happen before an object is applied. */
export interface Needs {
  readonly ready: readonly KubeObject[];
  readonly present: readonly KubeObject[];
}

export type Order = ReadonlyMap<KubeObject, Needs>;

export function matchesOf(
  { name, namespace, kind, group, version }: Dependency,
  objects: readonly KubeObject[],
  releaseNamespace: string,
): KubeObject[] {
  return objects.filter(({ apiVersion, kind: itsKind, metadata }) => {
    const [itsVersion, itsGroup = ""] = apiVersion.split("/").reverse();
    const place = namespace === "" ? releaseNamespace : namespace;
    const pairs = [
      [name, metadata.name],
      [place, metadata.namespace || releaseNamespace],
      [kind, itsKind],
      [group, itsGroup],
      [version, itsVersion],
    ];
    return pairs.every(([wanted, found]) => wanted === undefined || wanted === found);
  });
}

/** The objects that pods or a binding cannot do without: what they name, and the bindings of their service account. */
function usedBy(user: KubeObject, objects: readonly KubeObject[], namespace: string): KubeObject[] {
  const placeOf = ({ metadata }: KubeObject): string => metadata.namespace || namespace;
  const names = referencesOf(user).filter(({ optional }) => !optional);
  const role = valueAt(user, "roleRef");
  const isNamed = (other: KubeObject): boolean =>
    [...names, ...(role ? [role as object] : [])].some((each) => {
      const { kind, name } = each as { kind: string; name: string };
      const isNear = /^(ClusterRole|PriorityClass)$/.test(kind) || placeOf(other) === placeOf(user);
      return kind === other.kind && name === other.metadata.name && isNear;
    });
  const account = names.find(({ kind }) => kind === "ServiceAccount")?.name;
  const bindsAccount = (other: KubeObject): boolean =>
    other.kind.endsWith("RoleBinding") &&
    listAt(other, "subjects").some(
      (subject) => valueAt(subject, "kind") === "ServiceAccount" && valueAt(subject, "name") === account,
    );
  return objects.filter((other) => isNamed(other) || bindsAccount(other));
}

/** Others live in these, or are of their kind. */
const isGround = ({ kind }: KubeObject): boolean => kind === "Namespace" || kind === "CustomResourceDefinition";

/** `undefined` when the objects ask for no order, so that Helm's own will do. */
export function tryOrder(objects: readonly KubeObject[], namespace: string, policy: NelmPolicy): Order | undefined {
  const read = (object: KubeObject): NelmAnnotations => new NelmAnnotations(object, policy);
  const isPlaced = (object: KubeObject): boolean =>
    read(object).text("weight") !== undefined || read(object).dependencies.length > 0;
  if (!objects.some((object) => isPlaced(object) || read(object).externalDependencies.length > 0)) return undefined;

  const uses = new Map(objects.map((object) => [object, usedBy(object, objects, namespace)]));
  const weights = new Map<KubeObject, number>();
  for (const object of objects.filter((each) => !isGround(each) && read(each).dependencies.length === 0)) {
    // A webhook that is in place before its server is ready would refuse the objects that follow.
    const usual = object.kind.endsWith("WebhookConfiguration") ? Number.POSITIVE_INFINITY : 0;
    weights.set(object, read(object).number("weight") ?? usual);
  }
  // What has no place of its own goes with the first group that uses it.
  const bringForward = (user: KubeObject, weight: number): void => {
    for (const used of uses.get(user) ?? []) {
      if (isPlaced(used) || (weights.get(used) ?? weight) <= weight) continue;
      weights.set(used, weight);
      bringForward(used, weight);
    }
  };
  for (const [object, weight] of [...weights]) bringForward(object, weight);

  const levels = [...new Set(weights.values())].sort((a, b) => a - b);
  const groups = levels.map((level) => [...weights].flatMap(([object, weight]) => (weight === level ? object : [])));
  const ground = objects.filter(isGround);
  const needsOf = (object: KubeObject): Needs => {
    if (isGround(object)) return { ready: [], present: [] };
    const named = (state: string): KubeObject[] =>
      read(object)
        .dependencies.filter((each) => each.state === state)
        .flatMap((each) => matchesOf(each, objects, namespace))
        .filter((other) => other !== object);
    const before = groups[levels.indexOf(weights.get(object) ?? Number.NaN) - 1] ?? [];
    return {
      ready: [...ground, ...before, ...named("ready")],
      present: [...(uses.get(object) ?? []), ...named("present")],
    };
  };
  return new Map(objects.map((object) => [object, needsOf(object)]));
}

/** Objects that wait for each other, from one of them back to it. It is empty if there are none. */
export function findCycle(order: Order): KubeObject[] {
  const left = new Set(order.keys());
  const blockerOf = (object: KubeObject): KubeObject | undefined => {
    const { ready = [], present = [] } = order.get(object) ?? {};
    return [...present, ...ready].find((other) => left.has(other));
  };
  for (let size = -1; size !== left.size; ) {
    size = left.size;
    for (const object of left) if (!blockerOf(object)) left.delete(object);
  }
  const trail: KubeObject[] = [];
  for (let [next] = left; next; next = blockerOf(next)) {
    if (trail.includes(next)) return [...trail.slice(trail.indexOf(next)), next];
    trail.push(next);
  }
  return [];
}
