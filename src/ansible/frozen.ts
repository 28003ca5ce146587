// Variables as text that a plan can hold: as they were written, and with each secret still marked.
import { type Data, type DataMap, Timestamp } from "../core/data.ts";
import { concatText, isSecret, joinText, type MarkedText, plainText, secretText } from "../core/secret.ts";
import { parseJson, parseYaml } from "../core/yaml/load.ts";
import { toSecret } from "../core/yaml/tags.ts";
import { toJson } from "./dump.ts";

/** JSON has none of these, so each is a map with one such key. */
const [SECRET, TIME, PAIRS] = ["__specwave_secret", "__specwave_time", "__specwave_pairs"];

const tagged = (tag: string, content: MarkedText | string): MarkedText => concatText([`{"${tag}":`, content, "}"]);

/** Many services share the same variables. */
const frozenMaps = new WeakMap<DataMap, MarkedText>();

export function freeze(data: Data): MarkedText {
  if (isSecret(data)) return tagged(SECRET, secretText(freeze(data.reveal()).text));
  if (data instanceof Timestamp) return tagged(TIME, toJson(data));
  if (Array.isArray(data)) return concatText(["[", joinText(data.map(freeze), ","), "]"]);
  if (!(data instanceof Map)) return plainText(toJson(data));
  if ([...data.keys()].some((key) => typeof key !== "string")) return tagged(PAIRS, freeze([...data]));
  const known = frozenMaps.get(data);
  if (known) return known;
  const entries = [...data].map(([key, value]) => concatText([`${JSON.stringify(key)}:`, freeze(value)]));
  const frozen = concatText(["{", joinText(entries, ","), "}"]);
  frozenMaps.set(data, frozen);
  return frozen;
}

function restored(data: Data): Data {
  if (Array.isArray(data)) return data.map(restored);
  if (!(data instanceof Map)) return data;
  const [tag, content = null] = data.size === 1 ? ([...data][0] ?? []) : [];
  if (tag === SECRET) return toSecret(restored(content));
  if (tag === TIME) return parseYaml(String(content));
  if (tag === PAIRS) return new Map(restored(content) as [Data, Data][]);
  return new Map([...data].map(([key, value]) => [key, restored(value)]));
}

export const thaw = (frozen: MarkedText | undefined): DataMap =>
  frozen ? (restored(parseJson(frozen.text)) as DataMap) : new Map();
