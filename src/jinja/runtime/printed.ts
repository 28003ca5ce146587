import type { AnsibleVersion } from "../builtin.ts";
import { fail } from "../errors.ts";
import { countContainer } from "../limits.ts";
import { decodeBytes } from "../methods/bytes.ts";
import { DictView, Range } from "../values/collections.ts";
import { Dict } from "../values/dict.ts";
import { OMIT } from "../values/omit.ts";
import { str } from "../values/print.ts";
import { isPlainTuple, Tuple, type Value } from "../values/value.ts";

/** 2.16 prints a range or a view of a dict as the list of its items. */
export function unrolled(value: Value): Value {
  return value instanceof Range || value instanceof DictView ? [...value.iterate()] : value;
}

/** 2.20 prints what a variable could hold: lists for tuples, and nothing for `omit`. */
function storable(value: Value): Value {
  if (Array.isArray(value) || value instanceof Dict) countContainer();
  if (Array.isArray(value)) return value.filter((item) => item !== OMIT).map(storable);
  if (isPlainTuple(value)) return storable([...value.items]);
  if (!(value instanceof Dict)) return value;
  const entries = value.entries().filter(([, item]) => item !== OMIT);
  if (entries.some(([key]) => key instanceof Tuple)) fail("ansible-core 2.20 cannot print a dict whose key is a tuple");
  return new Dict(entries.map(([key, item]) => [key, storable(item)]));
}

/** The text that `{{ value }}` gives. */
export function printed(value: Value, release: AnsibleVersion): string {
  if (typeof value !== "object") return str(value);
  if (value === null || value === OMIT) return "";
  if (value instanceof Uint8Array) return decodeBytes(value);
  return str(release === "2.16" ? unrolled(value) : storable(value));
}
