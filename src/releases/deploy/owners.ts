// Sorts the fields of a live object by who set them.
import type { Json, JsonObject } from "../../core/secret.ts";
import { fieldsOf, managersOf, mergeFields } from "../../kube/fields.ts";
import { isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";
import type { Pair } from "../../kube/objects.ts";
import { isHelmApply, isKubectl, manualFields, type Removal } from "./manual-changes.ts";

/** Each is a field set, as in `managedFields`. It is unset beneath a field that the set does not hold. */
export interface Owners {
  /** Helm set these, or a program that is built on it. */
  readonly helm?: Json;
  readonly others?: Json;
  readonly kubectl?: Json;
  /** The fields of kubectl's that a revision drops, unless the chart sets them. */
  readonly dropped?: Json;
  /** Helm's next apply drops those of its own fields that the chart does not set. */
  readonly unwritten?: Json;
  /** These keep a field that would otherwise be dropped. */
  readonly staying?: Json;
}

export function ownersAt({ helm, others, kubectl, dropped, unwritten, staying }: Owners, key: string): Owners {
  return {
    helm: valueAt(helm, key),
    others: valueAt(others, key),
    kubectl: valueAt(kubectl, key),
    dropped: valueAt(dropped, key),
    unwritten: valueAt(unwritten, key),
    staying: valueAt(staying, key),
  };
}

const isHelm = ({ manager }: JsonObject): boolean => /helm/i.test(String(manager));

export function ownersOf(pair: Pair, removal: Removal): Owners {
  const managers = managersOf(pair.live).filter(({ subresource }) => subresource !== "status");
  const manual = manualFields(pair, removal);
  const isSecret = pair.written.kind === "Secret";
  // The server moves a Secret's `stringData` into `data`, and goes on listing it under whoever applied it.
  const byHelm = (fields: JsonObject): JsonObject => {
    const { "f:stringData": _, ...rest } = fields;
    return isSecret ? rest : fields;
  };
  const byOthers = (fields: JsonObject): JsonObject => {
    const keys = mergeFields([fields["f:data"], fields["f:stringData"]]);
    return isSecret && Object.keys(keys).length > 0 ? { ...fields, "f:data": keys, "f:stringData": keys } : fields;
  };
  return {
    helm: byHelm(fieldsOf(managers.filter(isHelm))),
    others: byOthers(fieldsOf(managers.filter((each) => !isHelm(each)))),
    kubectl: byOthers(fieldsOf(managers.filter(isKubectl))),
    dropped: manual.dropped,
    unwritten: byHelm(fieldsOf(managers.filter(isHelmApply))),
    staying: fieldsOf(manual.others.filter((each) => !isHelmApply(each))),
  };
}

/** The part of an object that is compared. A Secret has its keys where `written` has them, in `data` or `stringData`. */
export function comparedPart(object: KubeObject, written: KubeObject): JsonObject {
  const { apiVersion: _version, kind: _kind, status: _status, metadata, ...rest } = object;
  const fields = ["labels", "annotations", "finalizers"].filter((field) => metadata[field] !== undefined);
  const part = { ...rest, metadata: Object.fromEntries(fields.map((field) => [field, metadata[field] ?? null])) };
  if (object === written || written.kind !== "Secret" || !isMap(written.stringData)) return part;
  const entries = Object.entries(object.data ?? {});
  const isText = ([key]: [string, unknown]): boolean => valueAt(written, "stringData", key) !== undefined;
  const texts = entries.filter(isText).map(([key, value]) => [key, Buffer.from(String(value), "base64").toString()]);
  const data = entries.filter((entry) => !isText(entry) || valueAt(written, "data", entry[0]) !== undefined);
  return { ...part, data: Object.fromEntries(data), stringData: Object.fromEntries(texts) };
}
