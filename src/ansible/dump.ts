import { type Data, DataTuple, Timestamp, UnsafeText, VaultText } from "../core/data.ts";
import { isSecret } from "../core/secret.ts";
import { dumpJson } from "../jinja/filters/json.ts";
import { fromData } from "../jinja/values/convert.ts";
import { Moment } from "../jinja/values/datetime.ts";
import { emitYaml, type YamlNode } from "./filters/yaml/emit.ts";
import { Representer } from "./filters/yaml/represent.ts";

// Loaded data as text that Ansible loads back the same. Inline vault values stay encrypted; a `Secret` is revealed.

function withJsonMarkers(data: Data): Data {
  if (data instanceof VaultText) return new Map([["__ansible_vault", data.ciphertext]]);
  if (data instanceof UnsafeText) return new Map([["__ansible_unsafe", data.text]]);
  if (data instanceof DataTuple) return data.items.map(withJsonMarkers);
  if (data instanceof Uint8Array) return Buffer.from(data).toString();
  if (data instanceof Timestamp) return isoFormat(data);
  if (data instanceof Map) return new Map([...data].map(([key, value]) => [jsonName(key), withJsonMarkers(value)]));
  if (Array.isArray(data)) return data.map(withJsonMarkers);
  return isSecret(data) ? withJsonMarkers(data.reveal()) : data;
}

function isoFormat(timestamp: Timestamp): string {
  const moment = fromData(timestamp);
  return moment instanceof Moment ? moment.isoformat() : "";
}

function jsonName(key: Data): string {
  const name = withJsonMarkers(key);
  return typeof name === "string" ? name : toJson(name);
}

export function toJson(data: Data, { indent, sortKeys = false }: { indent?: number; sortKeys?: boolean } = {}): string {
  const value = fromData(withJsonMarkers(data));
  return dumpJson(value, { indent: indent === undefined ? null : BigInt(indent), sortKeys, allowUnicode: true });
}

function toNode(data: Data, scalars: Representer): YamlNode {
  const inner = (item: Data): YamlNode => toNode(item, scalars);
  if (isSecret(data)) return inner(data.reveal());
  if (data instanceof DataTuple) return inner([...data.items]);
  if (Array.isArray(data)) return { kind: "sequence", tag: "!!seq", flow: false, items: data.map(inner) };
  if (data instanceof Map) {
    return {
      kind: "mapping",
      tag: "!!map",
      flow: false,
      items: [...data].map(([key, item]) => [inner(key), inner(item)]),
    };
  }
  if (data instanceof VaultText)
    return { kind: "scalar", tag: "!vault", text: data.ciphertext, style: "|", plainKeepsTag: false };
  if (data instanceof UnsafeText)
    return { kind: "scalar", tag: "!unsafe", text: data.text, style: "'", plainKeepsTag: false };
  return scalars.represent(fromData(data));
}

/** Block style, in the data's own order, with no line folded. */
export function toYaml(data: Data): string {
  const scalars = new Representer({ release: "2.20", style: "plain", sortKeys: false });
  return emitYaml(toNode(data, scalars), { allowUnicode: true, width: Number.MAX_SAFE_INTEGER });
}
