// Strategic merge patches and JSON patches, as Kubernetes and Kustomize apply them. No message quotes a value.
import { isDeepStrictEqual } from "node:util";
import { SpecwaveError } from "../core/errors.ts";
import type { Json, JsonObject } from "../core/secret.ts";
import { isMap, type KubeObject, valueAt } from "./manifest.ts";
import { isCustom } from "./readiness.ts";

const byName = `containers initContainers ephemeralContainers env volumes imagePullSecrets resourceClaims
  schedulingGates webhooks matchConditions`;

/** The lists of Kubernetes' own kinds whose items merge, each with the field that tells its items apart. */
const MERGE_KEYS = new Map([
  ...byName.split(/\s+/).map((list) => [list, "name"] as const),
  ["ServiceAccount.secrets", "name"],
  ["volumeMounts", "mountPath"],
  ["volumeDevices", "devicePath"],
  ["hostAliases", "ip"],
  ["topologySpreadConstraints", "topologyKey"],
  ["ownerReferences", "uid"],
  ["containers.ports", "containerPort"],
  ["initContainers.ports", "containerPort"],
  ["Service.spec.ports", "port"],
]);

/** `fields` starts with the kind. A custom resource has none, since its lists are replaced whole. */
type Fields = readonly string[] | undefined;

const directiveOf = (node: Json): Json | undefined => valueAt(node, "$patch");
const present = (node: Json | undefined): Json[] => (node === undefined ? [] : [node]);

/** Kubernetes leaves an item that a patch changes where it is. Kustomize moves it to the front, as it does a new one. */
export type ListOrder = "kubernetes" | "kustomize";

function mergeLists(base: readonly Json[], patch: readonly Json[], fields: Fields, order: ListOrder): Json[] {
  const items = patch.filter((item) => !isDeepStrictEqual(item, { $patch: "replace" }));
  if (items.length < patch.length) return items;
  if (fields?.at(-1) === "finalizers") return [...new Set([...patch, ...base])];
  const key = [1, 2, 3].map((count) => MERGE_KEYS.get(fields?.slice(-count).join(".") ?? "")).find(Boolean);
  if (!key) return items;
  if (items.some((item) => valueAt(item, key) === undefined))
    throw new SpecwaveError(`each item of ${fields?.at(-1)} needs its ${key}`);
  // One port number may be there for both TCP and UDP.
  const isSame = (old: Json, item: Json): boolean =>
    valueAt(old, key) === valueAt(item, key) &&
    (valueAt(item, "protocol") === undefined || valueAt(item, "protocol") === (valueAt(old, "protocol") ?? "TCP"));
  const twins = items.map((item) => base.find((old) => isSame(old, item)));
  const untouched = base.filter((old) => !twins.includes(old));
  const merged = items.flatMap((item, index) => {
    const twin = twins[index];
    const changed = present(merge(twin, item, fields, order));
    const place = order === "kubernetes" && twin !== undefined && changed.length > 0 ? base.indexOf(twin) : 0;
    return [...untouched.splice(0, untouched.filter((old) => base.indexOf(old) < place).length), ...changed];
  });
  return [...merged, ...untouched];
}

/** `undefined` when the patch deletes the node. */
function merge(base: Json | undefined, patch: Json, fields: Fields, order: ListOrder): Json | undefined {
  if (patch === null || directiveOf(patch) === "delete") return undefined;
  if (Array.isArray(patch)) return mergeLists(Array.isArray(base) ? base : [], patch, fields, order);
  if (!isMap(patch)) return patch;
  const { $patch: directive = "merge", ...changes } = patch;
  const unknown = Object.keys(changes).find((key) =>
    /^\$(retainKeys|setElementOrder|deleteFromPrimitiveList)/.test(key),
  );
  if (unknown || (directive !== "merge" && directive !== "replace"))
    throw new SpecwaveError(`${unknown ?? "this $patch"} is not supported; use $patch: delete or $patch: replace`);
  const old: JsonObject = isMap(base) && directive === "merge" ? base : {};
  const entries = [...new Set([...Object.keys(old), ...Object.keys(changes)])].flatMap((key) => {
    const [before, change] = [valueAt(old, key), valueAt(changes, key)];
    return present(change === undefined ? before : merge(before, change, fields && [...fields, key], order)).map(
      (value) => [key, value],
    );
  });
  return Object.fromEntries(entries);
}

/** The patch's own kind and name only say which object is meant. It gives `undefined` for `$patch: delete`. */
export function applyMergePatch(object: KubeObject, patch: JsonObject, order: ListOrder): KubeObject | undefined {
  const { apiVersion: _version, kind: _kind, metadata, ...rest } = patch;
  const { name: _name, namespace: _namespace, ...others } = isMap(metadata) ? metadata : ({} as JsonObject);
  return merge(
    object,
    { ...rest, metadata: others },
    isCustom(object) ? undefined : [object.kind],
    order,
  ) as KubeObject;
}

function stepsOf(pointer: Json | undefined): string[] {
  if (typeof pointer !== "string" || !pointer.startsWith("/")) throw new SpecwaveError('a path must start with "/"');
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function read(root: Json, pointer: Json | undefined): Json {
  const value = valueAt(root, ...stepsOf(pointer));
  if (value === undefined) throw new SpecwaveError(`it has no ${pointer}`);
  return value;
}

/** A copy of `root` in which `values`, none or one, come in place of `removed` items at the pointer. */
function splice(root: Json, pointer: Json | undefined, removed: 0 | 1, values: readonly Json[]): Json {
  if (removed) read(root, pointer);
  const visit = (node: Json | undefined, [step = "", ...rest]: readonly string[]): Json => {
    const [count, items] = rest.length > 0 ? [1, [visit(valueAt(node, step), rest)]] : [removed, values];
    if (isMap(node)) {
      const [value] = items;
      const others = Object.entries(node).filter(([key]) => key !== step);
      return value === undefined ? Object.fromEntries(others) : { ...node, [step]: value };
    }
    const index = Array.isArray(node) && step === "-" ? node.length : /^\d+$/.test(step) ? Number(step) : Number.NaN;
    if (!Array.isArray(node) || !(index <= node.length)) throw new SpecwaveError(`it has no place for ${pointer}`);
    return node.toSpliced(index, count, ...items);
  };
  return visit(root, stepsOf(pointer));
}

function applyOperation(root: Json, operation: Json): Json {
  const [op, path, from, value] = ["op", "path", "from", "value"].map((field) => valueAt(operation, field));
  if (op === "remove") return splice(root, path, 1, []);
  if (op === "copy") return splice(root, path, 0, [read(root, from)]);
  if (op === "move") return splice(splice(root, from, 1, []), path, 0, [read(root, from)]);
  if (op !== "add" && op !== "replace" && op !== "test")
    throw new SpecwaveError("op must be add, remove, replace, move, copy or test");
  if (value === undefined) throw new SpecwaveError(`${op} needs a value`);
  // Kustomize lets `replace` add a key to a map.
  const isInList = Array.isArray(valueAt(root, ...stepsOf(path).slice(0, -1)));
  if (op !== "test") return splice(root, path, op === "replace" && isInList ? 1 : 0, [value]);
  if (isDeepStrictEqual(read(root, path), value)) return root;
  throw new SpecwaveError(`its ${path} is not what the test expects`);
}

export const applyJsonPatch = (object: KubeObject, operations: readonly Json[]): KubeObject =>
  operations.reduce(applyOperation, object) as KubeObject;
