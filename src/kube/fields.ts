// The API server records in `managedFields` who set each field of an object. This reads that record.
import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "../core/secret.ts";
import { isMap, type KubeObject, listAt, valueAt } from "./manifest.ts";

/** The keys that lead to a field in a field set, such as `["f:spec", "f:ports", 'k:{"port":80}']`. */
export type FieldPath = readonly string[];

export const managersOf = (object: KubeObject): JsonObject[] =>
  listAt(object, "metadata", "managedFields").filter(isMap);

export function mergeFields(sets: readonly (Json | undefined)[]): JsonObject {
  const maps = sets.filter(isMap);
  if (maps.length <= 1) return maps[0] ?? {};
  const keys = new Set(maps.flatMap((map) => Object.keys(map)));
  return Object.fromEntries([...keys].map((key) => [key, mergeFields(maps.map((map) => map[key]))]));
}

export const fieldsOf = (managers: readonly JsonObject[]): JsonObject =>
  mergeFields(managers.map((each) => each.fieldsV1));

export const fieldSetOf = (paths: readonly FieldPath[]): JsonObject =>
  mergeFields(paths.map((path) => path.reduceRight<JsonObject>((inner, key) => ({ [key]: inner }), {})));

/** Whether a field set holds a node itself, and not only some of its children. */
export const holdsWhole = (fields: Json | undefined): boolean =>
  isMap(fields) && ("." in fields || Object.keys(fields).length === 0);

/** Whether a key of a field set names this item of a list. A chart may leave out a port's protocol, which is in its key. */
export function namesItem(key: string, item: Json): boolean {
  if (!/^[kv]:/.test(key)) return false;
  const named: Json = JSON.parse(key.slice(2));
  if (key.startsWith("v:") || !isMap(named)) return isDeepStrictEqual(named, item);
  return Object.entries(named).every(
    ([field, value]) => (valueAt(item, field) ?? (field === "protocol" ? "TCP" : undefined)) === value,
  );
}

export function fieldAt(root: Json | undefined, path: FieldPath): Json | undefined {
  return path.reduce<Json | undefined>((node, key) => {
    return Array.isArray(node) ? node.find((item) => namesItem(key, item)) : valueAt(node, key.slice(2));
  }, root);
}

/** A copy of `node` with another value at `path`, or with `undefined` none. A path that `node` lacks changes nothing. */
export function replaceField(node: Json, [key, ...rest]: FieldPath, value: Json | undefined): Json {
  if (key === undefined) return node;
  const replaced = (child: Json): Json[] => {
    if (rest.length > 0) return [replaceField(child, rest, value)];
    return value === undefined ? [] : [value];
  };
  if (Array.isArray(node)) return node.flatMap((item) => (namesItem(key, item) ? replaced(item) : [item]));
  if (!isMap(node)) return node;
  const entries = Object.entries(node).flatMap(([name, child]) =>
    (`f:${name}` === key ? replaced(child) : [child]).map((kept) => [name, kept]),
  );
  return Object.fromEntries(entries);
}
