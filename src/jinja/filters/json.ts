import { fail } from "../errors.ts";
import { checkTextSize, LIMITS, overLimit } from "../limits.ts";
import { sorted } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { Markup } from "../values/markup.ts";
import { operate } from "../values/operators.ts";
import { floatRepr, str } from "../values/print.ts";
import { defined, Tuple, typeName, type Value } from "../values/value.ts";

/** The options of Python's `json.dumps`. */
export interface JsonOptions {
  /** None for one line, else a count of spaces or a text. */
  readonly indent?: Value;
  readonly separators?: readonly [item: string, key: string];
  readonly sortKeys?: boolean;
  readonly skipKeys?: boolean;
  readonly allowUnicode?: boolean;
  readonly refuseNan?: boolean;
  /** Sees each value first, and may give another in its place. */
  readonly convert?: (value: Value) => Value;
}

const escapeUnit = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** A key as JSON spells it; `undefined` if JSON has no such keys. */
export function jsonKey(key: Value, options: JsonOptions = {}): string | undefined {
  if (typeof key === "string") return key;
  return typeof key === "object" && key !== null ? undefined : scalar(key, options);
}

function scalar(value: null | boolean | bigint | number | string, options: JsonOptions): string {
  if (typeof value === "string") {
    if (/^[ !#-[\]-~]*$/.test(value)) return `"${value}"`;
    const quoted = JSON.stringify(value);
    return options.allowUnicode ? quoted : quoted.replace(/[\x7f-\uffff]/g, escapeUnit);
  }
  if (typeof value !== "number") return String(value);
  if (Number.isFinite(value)) return floatRepr(value);
  return options.refuseNan ? fail("JSON has no infinity and no NaN") : String(value);
}

export function dumpJson(root: Value, options: JsonOptions = {}): string {
  const { indent = null, convert = (value: Value) => value } = options;
  const step = indent === null || typeof indent === "string" ? indent : str(operate("*", " ", indent));
  const [comma, colon] = options.separators ?? [step === null ? ", " : ",", ": "];
  let size = 0;

  function enclose(brackets: string, items: readonly string[], depth: number): string {
    if (items.length === 0) return brackets;
    size += items.length * (comma.length + (step?.length ?? 0) * (depth + 1));
    checkTextSize(size);
    const outer = step === null ? "" : `\n${step.repeat(depth)}`;
    const inner = outer + (step ?? "");
    return `${brackets[0]}${inner}${items.join(comma + inner)}${outer}${brackets[1]}`;
  }

  function members(dict: Dict, depth: number): string[] {
    const items: string[] = [];
    (options.sortKeys ? sorted(dict.keys()) : dict.keys()).forEach((key) => {
      const name = jsonKey(key, options);
      if (name !== undefined) items.push(scalar(name, options) + colon + dump(dict.get(key) ?? null, depth + 1));
      else if (!options.skipKeys) fail(`a JSON key cannot be a ${typeName(key)}`);
    });
    return items;
  }

  function dump(given: Value, depth: number): string {
    const value = given instanceof Markup ? given.text : convert(given);
    if (typeof value !== "object" || value === null) {
      const text = scalar(value, options);
      size += text.length;
      checkTextSize(size);
      return text;
    }
    if (depth > LIMITS.nesting) overLimit("this value holds itself, or is nested too deeply", LIMITS.nesting);
    if (value instanceof Dict) return enclose("{}", members(value, depth), depth);
    const items = value instanceof Tuple ? value.items : defined(value);
    if (!Array.isArray(items)) return fail(`a ${typeName(value)} cannot be written as JSON`);
    return enclose(
      "[]",
      items.map((item) => dump(item, depth + 1)),
      depth,
    );
  }

  return dump(root, 0);
}

/** JSON that is safe inside HTML, as `tojson` gives. */
export function htmlSafeJson(value: Value, indent: Value): Markup {
  return new Markup(dumpJson(value, { indent, sortKeys: true }).replace(/[<>&']/g, escapeUnit));
}
