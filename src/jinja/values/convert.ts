import { type Data, DataTuple, Timestamp, UnsafeText, VaultText } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { fail } from "../errors.ts";
import { fromTimestamp } from "./datetime.ts";
import { Dict } from "./dict.ts";
import { taint } from "./taint.ts";
import { Tuple, type Value } from "./value.ts";

/** Loaded data as a value, with nothing rendered. What an alias shares stays shared. */
export function fromData(data: Data, shared?: Map<Data, Value>): Value {
  if (typeof data !== "object" || data === null || data instanceof Uint8Array) return data;
  const done = shared ?? new Map<Data, Value>();
  const value = done.get(data) ?? convert(data, (item) => fromData(item, done));
  done.set(data, value);
  return value;
}

function convert(data: Data, inner: (item: Data) => Value): Value {
  if (Array.isArray(data)) return data.map(inner);
  if (data instanceof Map) return new Dict([...data].map(([key, item]) => [inner(key), inner(item)]));
  if (data instanceof DataTuple) return new Tuple(data.items.map(inner));
  if (data instanceof Timestamp) return fromTimestamp(data);
  if (data instanceof UnsafeText) return data.text;
  if (data instanceof VaultText) return fail("a !vault value cannot be used here");
  if (!isSecret(data)) return fail("a variable holds a JavaScript value that templates cannot use");
  taint.raised = true;
  return inner(data.reveal());
}
