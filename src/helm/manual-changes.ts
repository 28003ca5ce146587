// Fields that someone added with kubectl. The API server records who set each field, in `managedFields`.
import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "../core/secret.ts";
import { hasStatus } from "./kube/client.ts";
import { type Scope, tryObject } from "./kube/objects.ts";
import { isMap, type KubeObject, listAt, valueAt } from "./manifest.ts";

const managersOf = (object: KubeObject): JsonObject[] => listAt(object, "metadata", "managedFields").filter(isMap);

/** Undoing a restart would restart the pods again, and undoing a scale that the chart leaves open would drop to one. */
const isByHand = ({ manager, subresource }: JsonObject): boolean =>
  String(manager).startsWith("kubectl") && manager !== "kubectl-rollout" && !subresource;

const isHelm = ({ manager, operation }: JsonObject): boolean => manager === "helm" && operation === "Apply";

function mergeFields(sets: readonly (Json | undefined)[]): JsonObject {
  const maps = sets.filter(isMap);
  const keys = new Set(maps.flatMap((map) => Object.keys(map)));
  return Object.fromEntries([...keys].map((key) => [key, mergeFields(maps.map((map) => map[key]))]));
}

const fieldsOf = (managers: readonly JsonObject[]): JsonObject => mergeFields(managers.map((each) => each.fieldsV1));

/** Whether a key of a field set names this item of a list: `k:{"name":"web"}`, or `v:"value"`. */
function namesItem(key: string, item: Json): boolean {
  if (!/^[kv]:/.test(key)) return false;
  const named: Json = JSON.parse(key.slice(2));
  if (key.startsWith("v:") || !isMap(named)) return isDeepStrictEqual(named, item);
  return Object.entries(named).every(([field, value]) => valueAt(item, field) === value);
}

function withoutFields(node: Json, byHand: Json | undefined, byOthers: Json | undefined): Json {
  if (!isMap(byHand)) return node;
  const remains = (key: string | undefined, child: Json): Json[] => {
    if (key === undefined) return [child];
    const [hand, others] = [byHand[key], valueAt(byOthers, key)];
    const isWhole = isMap(hand) && ("." in hand || Object.keys(hand).length === 0);
    return isWhole && others === undefined ? [] : [withoutFields(child, hand, others)];
  };
  if (Array.isArray(node)) {
    const keys = Object.keys(byHand);
    return node.flatMap((item) => {
      const key = keys.find((each) => namesItem(each, item));
      return remains(key, item);
    });
  }
  if (!isMap(node)) return node;
  const entries = Object.entries(node).flatMap(([key, child]) => remains(`f:${key}`, child).map((kept) => [key, kept]));
  return Object.fromEntries(entries);
}

export const hasManualChanges = (live: KubeObject): boolean => managersOf(live).some(isByHand);

/** The object as it would be without the fields that only kubectl set. */
export function withoutManualFields(object: KubeObject): KubeObject {
  const managers = managersOf(object);
  const others = managers.filter((manager) => !isByHand(manager));
  return withoutFields(object, fieldsOf(managers.filter(isByHand)), fieldsOf(others)) as KubeObject;
}

/** Hands kubectl's fields to Helm, whose next apply then drops those that the chart does not set: one rollout for both. */
export async function handFieldsToHelm(scope: Scope, live: KubeObject, tries = 5): Promise<void> {
  if (!hasManualChanges(live)) return;
  const managers = managersOf(live);
  const merged = managers.filter((manager) => isByHand(manager) || isHelm(manager));
  const { time = null, apiVersion = live.apiVersion } = managers.find(isHelm) ?? merged[0] ?? {};
  const helm = { manager: "helm", operation: "Apply", apiVersion, time, fieldsType: "FieldsV1" };
  const managedFields = [{ ...helm, fieldsV1: fieldsOf(merged) }, ...managers.filter((each) => !merged.includes(each))];
  const body = { metadata: { resourceVersion: live.metadata.resourceVersion, managedFields } };
  try {
    await tryObject(scope, live, { method: "PATCH", type: "merge", body });
  } catch (error) {
    if (!hasStatus(error, 409) || tries === 1) throw error;
    const fresh = await tryObject(scope, live);
    if (fresh) await handFieldsToHelm(scope, fresh, tries - 1);
  }
}
