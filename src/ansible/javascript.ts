import { isPlainObject } from "../core/data.ts";
import { isSecret } from "../core/secret.ts";
import { fail } from "../jinja/errors.ts";
import { unseal } from "../jinja/values/cell.ts";
import { Dict } from "../jinja/values/dict.ts";
import { unmark } from "../jinja/values/markup.ts";
import { str } from "../jinja/values/print.ts";
import { taint } from "../jinja/values/taint.ts";
import { defined, PyObject, type Value } from "../jinja/values/value.ts";

// Values as users' filters, tests and lookups see them.

/** The dict behind each object that was handed out. */
const sources = new WeakMap<object, Dict>();

/** Each property is converted when it is read, so a filter that gets `hostvars` renders only what it uses. */
function toObject(dict: Dict): Record<string, unknown> {
  const object: Record<string, unknown> = {};
  const settle = (name: string, value: unknown): unknown => {
    Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
    return value;
  };
  for (const key of dict.keys()) {
    const name = str(key);
    Object.defineProperty(object, name, {
      get: () => settle(name, toJavaScript(dict.get(key) ?? null)),
      set: (value) => settle(name, value),
      enumerable: true,
      configurable: true,
    });
  }
  sources.set(object, dict);
  return object;
}

/** An int that fits becomes a number, a dict an object, any sequence an array, and a date its text. */
export function toJavaScript(given: Value): unknown {
  const value = unmark(defined(unseal(given)));
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (value instanceof Dict) return toObject(value);
  if (Array.isArray(value)) return Array.from(value, toJavaScript);
  if (value instanceof Uint8Array) return Uint8Array.from(value);
  return value instanceof PyObject ? (value.iterate?.().map(toJavaScript) ?? str(value)) : value;
}

/** An object that was a dict keeps the order and the types of its keys, which JavaScript does not. */
function fromObject(object: Record<string, unknown>): Dict {
  const keys = new Map((sources.get(object)?.keys() ?? []).map((key) => [str(key), key]));
  const names = new Set([...keys.keys(), ...Object.keys(object)]);
  const present = [...names].filter((name) => Object.hasOwn(object, name) && object[name] !== undefined);
  return new Dict(present.map((name) => [keys.get(name) ?? name, fromJavaScript(object[name])]));
}

/** A whole number becomes an int, and `undefined` None. */
export function fromJavaScript(value: unknown): Value {
  if (value === undefined || value === null) return null;
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === "string" || typeof value === "boolean" || typeof value === "bigint") return value;
  if (value instanceof Uint8Array) return value;
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, (item) => fromJavaScript(item));
  if (value instanceof Map)
    return new Dict([...value].map(([key, item]) => [fromJavaScript(key), fromJavaScript(item)]));
  if (isSecret(value)) {
    taint.raised = true;
    return fromJavaScript(value.reveal());
  }
  if (isPlainObject(value)) return fromObject(value);
  if (value instanceof Promise)
    return fail("a filter, a test or a lookup returned a promise", "rendering is synchronous");
  return fail("a filter, a test or a lookup returned a value that templates cannot use", "return plain data");
}
