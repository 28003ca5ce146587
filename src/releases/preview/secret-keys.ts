import type { Json, JsonObject, MarkedJson } from "../../core/secret.ts";
import { isMap } from "../../kube/manifest.ts";

function renameKeys(node: Json, rename: (key: string) => string): Json {
  if (Array.isArray(node)) return node.map((item) => renameKeys(item, rename));
  if (!isMap(node)) return node;
  return Object.fromEntries(Object.entries(node).map(([key, item]) => [rename(key), renameKeys(item, rename)]));
}

/** The values with a stand-in for each secret key. A key that the chart itself knows tells nothing, and stays. */
export function withOtherKeys(values: MarkedJson, isPublic: (key: string) => boolean = () => false): MarkedJson {
  const hidden = (values.secretKeys ?? []).filter((key) => !isPublic(key));
  if (hidden.length === 0) return values;
  const others = new Map(hidden.map((key, index) => [key, `${key.startsWith("b") ? "c" : "b"}${index}`]));
  const rename = (key: string): string => others.get(key) ?? key;
  const secrets = values.secrets.map((path) => path.map((step) => (typeof step === "string" ? rename(step) : step)));
  return { json: renameKeys(values.json, rename) as JsonObject, secrets };
}
