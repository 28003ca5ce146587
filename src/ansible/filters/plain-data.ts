import type { AnsibleVersion } from "../../jinja/builtin.ts";
import { DictView, PySet, Range } from "../../jinja/values/collections.ts";
import { Markup } from "../../jinja/values/markup.ts";
import type { Value } from "../../jinja/values/value.ts";

/** 2.20 writes out a range, a set or a view of a dict as a list; 2.16 refuses them. */
export function asPlainData(value: Value, release: AnsibleVersion): Value {
  if (release === "2.16") return value;
  if (value instanceof Range || value instanceof DictView || value instanceof PySet) return [...value.iterate()];
  return value instanceof Markup ? value.text : value;
}
