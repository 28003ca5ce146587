import { type Data, type DataMap, fromPlain, isPlainObject, UnsafeText } from "../core/data.ts";
import { type Origin, type Problem, problemsOf, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { rememberSecret } from "../core/redact.ts";
import { isSecret, type Json, type JsonObject, type MarkedJson, type Path } from "../core/secret.ts";

/** Helm's own limit on a list index. */
const MAX_INDEX = 65_536;
const STEP = /((?:\\.|[^.[\\])+)((?:\[\d+\])*)(?:\.(?!$)|$)/sy;

/** A path as `helm --set` reads it: dots between keys, `[0]` for an item, and a backslash before a literal dot. */
function parseSetPath(text: string): Path {
  const path: (string | number)[] = [];
  STEP.lastIndex = 0;
  do {
    const [, key, indexes = ""] = STEP.exec(text) ?? [];
    if (key === undefined) {
      throw new SpecwaveError({
        message: "this is not a path",
        hint: String.raw`write a.b, a[0].b, or a\.b for a key with a dot`,
      });
    }
    path.push(key.replace(/\\(.)/gs, "$1"), ...(indexes.match(/\d+/g) ?? []).map(Number));
  } while (STEP.lastIndex < text.length);
  if (path.some((step) => typeof step === "number" && step > MAX_INDEX)) {
    throw new SpecwaveError(`an index cannot be over ${MAX_INDEX}`);
  }
  return path;
}

interface Marks {
  secrets: Path[];
  integers: Path[];
}

function toJson(data: Data, path: Path, marks: Marks, hidden = false): Json {
  if (isSecret(data)) {
    if (data.reveal() === undefined) throw new SpecwaveError("secret() was given no value");
    if (!hidden) marks.secrets.push(path);
    return toJson(fromPlain(data.reveal()), path, marks, true);
  }
  if (data instanceof UnsafeText) return toJson(data.text, path, marks, hidden);
  if (Array.isArray(data)) return data.map((item, index) => toJson(item, [...path, index], marks, hidden));
  if (data instanceof Map) {
    return Object.fromEntries(
      [...data].map(([key, item]) => [String(key), toJson(item, [...path, String(key)], marks, hidden)]),
    );
  }
  if (data === null || typeof data === "boolean") return data;
  if (hidden && typeof data !== "object") rememberSecret(String(data));
  if (typeof data === "string" || (typeof data === "number" && Number.isFinite(data))) return data;
  if (typeof data === "bigint" && Number.isSafeInteger(Number(data))) {
    // Only `--set` gives a chart an int64, and no secret goes on a command line.
    if (!hidden) marks.integers.push(path);
    return Number(data);
  }
  if (typeof data === "bigint" || typeof data === "number") {
    throw new SpecwaveError({ message: "this number would not reach the chart exactly", hint: "put it in quotes" });
  }
  throw new SpecwaveError({
    message: "this value cannot go to a chart",
    hint: "use text, numbers, booleans, null, lists and maps; for an encrypted value, use a .sops values file",
  });
}

/** A copy of `node` with `value` at `path`. As in Helm, a list grows with nulls. */
function withValue(node: Json | undefined, [step, ...rest]: Path, value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === "number") {
    const list = Array.isArray(node) ? [...node] : [];
    while (list.length < step) list.push(null);
    list[step] = withValue(list[step], rest, value);
    return list;
  }
  const map = isPlainObject(node) ? (node as JsonObject) : {};
  return { ...map, [step]: withValue(Object.hasOwn(map, step) ? map[step] : undefined, rest, value) };
}

const startsWith = (path: Path, prefix: Path): boolean => prefix.every((step, index) => path[index] === step);

/** Puts `sets` over the values, in the order of their keys. Each replaces what is at its path, as `--set-json` does. */
export function applySets(
  values: MarkedJson,
  sets: DataMap,
  locate: (key: string) => Origin,
): { values: MarkedJson; integers: readonly Path[] } {
  let json = values.json;
  const marks: Marks = { secrets: [...values.secrets], integers: [] };
  const problems: Problem[] = [];
  const entries = [...sets].map(([key, value]) => [String(key), value] as const).sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [key, value] of entries) {
    try {
      const path = parseSetPath(key);
      marks.secrets = marks.secrets.filter((each) => !startsWith(each, path));
      marks.integers = marks.integers.filter((each) => !startsWith(each, path) && !startsWith(path, each));
      json = withValue(json, path, toJson(value, path, marks)) as JsonObject;
    } catch (error) {
      problems.push(
        ...problemsOf(error).map((each) => ({ ...each, at: locate(key), message: `sets "${key}": ${each.message}` })),
      );
    }
  }
  throwIfAny(problems);
  return { values: { json, secrets: marks.secrets }, integers: marks.integers };
}
