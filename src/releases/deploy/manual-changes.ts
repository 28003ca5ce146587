// Fields that someone added with kubectl. The API server records who set each field, in `managedFields`.

import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "../../core/secret.ts";
import {
  type FieldPath,
  fieldSetOf,
  fieldsOf,
  holdsWhole,
  managersOf,
  mergeFields,
  namesItem,
} from "../../kube/fields.ts";
import { isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";
import { type Pair, type Scope, tryObject, writeFresh } from "../../kube/objects.ts";
import { HELM_POLICY, NELM_POLICY } from "./keep.ts";

/** What is dropped of all that was added by hand. A key of a Secret or a ConfigMap may be the only copy of its value. */
export type Removal = "nothing" | "fields" | "fields and keys";

export function removalOf(
  policy: { readonly removeManualChanges: boolean },
  options: { readonly prune?: boolean } = {},
): Removal {
  if (!policy.removeManualChanges) return "nothing";
  return options.prune ? "fields and keys" : "fields";
}

export const isKubectl = ({ manager }: JsonObject): boolean => String(manager).startsWith("kubectl");

/** Undoing a restart would restart the pods again, and undoing a scale that the chart leaves open would drop to one. */
const isByHand = (entry: JsonObject): boolean =>
  isKubectl(entry) && entry.manager !== "kubectl-rollout" && !entry.subresource;

export const isHelmApply = ({ manager, operation }: JsonObject): boolean => manager === "helm" && operation === "Apply";

/** What one revision does differently from its `Removal`. */
export interface Exceptions {
  /** These stay with whoever set them. */
  readonly spared?: readonly FieldPath[];
  /** These go, whoever set them. */
  readonly rivals?: readonly FieldPath[];
}

function withoutFields(node: Json, byHand: Json | undefined, byOthers: Json | undefined): Json {
  if (!isMap(byHand)) return node;
  const remains = (key: string | undefined, child: Json): Json[] => {
    if (key === undefined) return [child];
    const [hand, others] = [byHand[key], valueAt(byOthers, key)];
    return holdsWhole(hand) && others === undefined ? [] : [withoutFields(child, hand, others)];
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

const KEY_FIELDS = ["data", "binaryData", "stringData"];

export const hasKeys = ({ apiVersion, kind }: KubeObject): boolean =>
  apiVersion === "v1" && (kind === "Secret" || kind === "ConfigMap");

/** The keys of a Secret or a ConfigMap that kubectl set and the chart does not. */
export function keysAddedByHand({ written, live }: Pair): string[] {
  if (!hasKeys(written)) return [];
  const byHand = fieldsOf(managersOf(live).filter(isByHand));
  const keys = KEY_FIELDS.flatMap((field) => Object.keys(live[field] ?? {}));
  const has = (object: Json, prefix: string, key: string): boolean =>
    KEY_FIELDS.some((field) => valueAt(object, prefix + field, prefix + key) !== undefined);
  return keys.filter((key) => has(byHand, "f:", key) && !has(written, "", key));
}

/** The fields that stay though they were added by hand. */
function sparedFields(pair: Pair, removal: Removal, paths: readonly FieldPath[]): JsonObject {
  const keys = removal === "fields and keys" ? [] : keysAddedByHand(pair);
  const setOf = (names: readonly string[]): JsonObject => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));
  const data = keys.length > 0 ? KEY_FIELDS.map((field) => [`f:${field}`, setOf(keys)]) : [];
  const policies = { "f:metadata": { "f:annotations": setOf([HELM_POLICY, NELM_POLICY]) } };
  // The server keeps a Secret's `stringData` in its `data`.
  const stored = paths.filter(([field]) => field === "f:stringData").map((path) => ["f:data", ...path.slice(1)]);
  return mergeFields([Object.fromEntries(data), policies, fieldSetOf([...paths, ...stored])]);
}

const isEmpty = (fields: Json | undefined): boolean => Object.keys(fields ?? {}).length === 0;

/** A set of fields as the part that is in `spared`, and the rest. */
function splitFields(fields: Json | undefined, spared: Json | undefined, withParents = true): [JsonObject, JsonObject] {
  const [inside, outside]: [JsonObject, JsonObject] = [{}, {}];
  for (const [key, child] of Object.entries(isMap(fields) ? fields : {})) {
    const part = valueAt(spared, key);
    if (part === undefined) outside[key] = child;
    else if (isEmpty(part)) inside[key] = child;
    else {
      const [kept, rest] = splitFields(child, part, withParents);
      if (!isEmpty(kept)) inside[key] = kept;
      if (isEmpty(kept) || !isEmpty(rest)) outside[key] = rest;
    }
  }
  // A map that holds something spared must stay too.
  if (withParents && !isEmpty(inside) && "." in outside) {
    inside["."] = {};
    delete outside["."];
  }
  return [inside, outside];
}

/** The fields to drop, and the managers as they are without them. */
export function manualFields(
  pair: Pair,
  removal: Removal,
  exceptions: Exceptions = {},
): { dropped: JsonObject; others: JsonObject[] } {
  const managers = managersOf(pair.live);
  if (!managers.some(isByHand) && !exceptions.rivals?.length) return { dropped: {}, others: managers };
  const [spared, rivals] = [sparedFields(pair, removal, exceptions.spared ?? []), fieldSetOf(exceptions.rivals ?? [])];
  const dropped: JsonObject[] = [];
  const others = managers.flatMap((manager): JsonObject[] => {
    const [taken, own] = splitFields(manager.fieldsV1, rivals, false);
    const [fieldsV1, rest] = removal === "nothing" || !isByHand(manager) ? [own, {}] : splitFields(own, spared);
    dropped.push(taken, rest);
    return isEmpty(fieldsV1) ? [] : [{ ...manager, fieldsV1 }];
  });
  return { dropped: mergeFields(dropped), others };
}

export const hasManualChanges = (pair: Pair, removal: Removal): boolean =>
  !isEmpty(manualFields(pair, removal).dropped);

/** The live object as it would be without the fields that only kubectl set. */
function withoutManualFields(pair: Pair, removal: Removal, exceptions: Exceptions): KubeObject {
  const { dropped, others } = manualFields(pair, removal, exceptions);
  return withoutFields(pair.live, dropped, fieldsOf(others)) as KubeObject;
}

/** Hands kubectl's fields to Helm, whose next apply then drops those that the chart does not set: one rollout for both. */
export function handFieldsToHelm(scope: Scope, first: Pair, removal: Removal, exceptions: Exceptions): Promise<void> {
  return writeFresh(scope, first, async (pair) => {
    const { live } = pair;
    const { dropped, others } = manualFields(pair, removal, exceptions);
    if (isEmpty(dropped)) return;
    const { time = null, apiVersion = live.apiVersion } =
      others.find(isHelmApply) ?? managersOf(live).find(isByHand) ?? {};
    const fieldsV1 = mergeFields([dropped, fieldsOf(others.filter(isHelmApply))]);
    const helm = { manager: "helm", operation: "Apply", apiVersion, time, fieldsType: "FieldsV1", fieldsV1 };
    const managedFields = [helm, ...others.filter((each) => !isHelmApply(each))];
    const body = { metadata: { resourceVersion: live.metadata.resourceVersion, managedFields } };
    await tryObject(scope, live, { method: "PATCH", type: "merge", body });
  });
}

/** Drops kubectl's fields at once, for when no server-side apply will. */
export function dropManualFields(scope: Scope, first: Pair, removal: Removal, exceptions: Exceptions): Promise<void> {
  return writeFresh(scope, first, async (pair) => {
    const body = withoutManualFields(pair, removal, exceptions);
    if (!isDeepStrictEqual(body, pair.live)) await tryObject(scope, body, { method: "PUT", body });
  });
}
