import { type Data, type DataMap, fromPlain, isPlainObject, tryOpenMap, UnsafeText } from "../../core/data.ts";
import { type Origin, type Problem, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import { isSecret, type Json, type JsonObject, MASK, type MarkedJson, type Path } from "../../core/secret.ts";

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
  if (typeof data === "bigint" && BigInt.asIntN(64, data) === data) {
    marks.integers.push(path);
    return Number.isSafeInteger(Number(data)) ? Number(data) : String(data);
  }
  if (typeof data === "bigint" || typeof data === "number") {
    throw new SpecwaveError({ message: "this number would not reach the chart exactly", hint: "put it in quotes" });
  }
  throw new SpecwaveError({
    message: "this value cannot go to a chart",
    hint: "use text, numbers, booleans, null, lists and maps; for an encrypted value, use a .sops values file",
  });
}

/** A value of the stack as a chart would get it, and the paths of its secrets. */
export function toMarkedJson(data: Data): { json: Json; secrets: readonly Path[] } {
  const marks: Marks = { secrets: [], integers: [] };
  return { json: toJson(data, [], marks), secrets: marks.secrets };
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

/** A release's `sets`, merged with the defaults' wherever both spell a key the same way, and its own alone. */
export interface Sets {
  readonly merged: DataMap;
  readonly own: DataMap;
  /** The keys, at any depth, that were printed from a source whose keys are secret. */
  readonly secretKeys?: readonly string[];
  /** The integers that earlier `sets` have put in the values. */
  readonly integers?: readonly Path[];
}

/** Values that are being changed, with their marks. */
class Draft implements Marks {
  json: JsonObject;
  secrets: Path[];
  integers: Path[] = [];
  secretKeys: readonly string[];

  constructor({ json, secrets, secretKeys = [] }: MarkedJson) {
    this.secretKeys = secretKeys;
    this.json = json;
    this.secrets = [...secrets];
  }

  /** Replaces what is at `path`, as `--set-json` does. */
  set(path: Path, value: Data): void {
    this.secretKeys = this.secretKeys.filter((key) => !path.includes(key));
    this.secrets = this.secrets.filter((each) => !startsWith(each, path));
    this.integers = this.integers.filter((each) => !startsWith(each, path) && !startsWith(path, each));
    this.json = withValue(this.json, path, toJson(value, path, this)) as JsonObject;
  }

  /** As `set`, but a map merges into a map. */
  merge(path: Path, value: Data): void {
    const map = tryOpenMap(value);
    const present = path.reduce<Json | undefined>((node, step) => (node as JsonObject | null)?.[step], this.json);
    if (map && isPlainObject(present)) for (const [key, item] of map) this.merge([...path, String(key)], item);
    else this.set(path, value);
  }

  /** Makes each of `keys` secret wherever it occurs, with all that lies beneath it. */
  hideKeys(keys: ReadonlySet<string>, node: Json = this.json, path: Path = []): void {
    if (node === null || typeof node !== "object") return;
    for (const [step, child] of Array.isArray(node) ? node.entries() : Object.entries(node)) {
      const here = [...path, step];
      if (typeof step === "string" && keys.has(step)) {
        if (!this.secretKeys.includes(step)) this.secretKeys = [...this.secretKeys, step];
        if (!this.secrets.some((each) => startsWith(here, each))) this.secrets.push(here);
      }
      this.hideKeys(keys, child, here);
    }
  }
}

/** Puts `sets` over the values: first the defaults' and then the release's own, each in the order of their keys. */
export function applySets(
  values: MarkedJson,
  { merged, own, secretKeys: printed = [], integers: earlier = [] }: Sets,
  locate: (key: string) => Origin,
): { values: MarkedJson; integers: readonly Path[] } {
  const draft = new Draft(values);
  draft.integers = [...earlier];
  const problems: Problem[] = [];
  const hidden = new Set(printed);
  const keys = [...merged.keys()].map(String).sort();
  const defaults: { path: Path; value: Data }[] = [];
  for (const key of [...keys.filter((each) => !own.has(each)), ...keys.filter((each) => own.has(each))]) {
    try {
      const [path, value] = [parseSetPath(key), merged.get(key) ?? null];
      draft.set(path, value);
      if (hidden.has(key)) for (const step of path) hidden.add(String(step));
      if (!own.has(key)) defaults.push({ path, value });
      else {
        // A default such as `image.tag` lies inside the release's `image`, and fills in only what that leaves out.
        const inside = defaults.filter((each) => startsWith(each.path, path));
        for (const each of inside) draft.set(each.path, each.value);
        if (inside.length > 0) draft.merge(path, own.get(key) ?? null);
      }
    } catch (error) {
      const shown = hidden.has(key) ? MASK : key;
      problems.push(
        ...problemsOf(error).map((each) => ({ ...each, at: locate(key), message: `sets "${shown}": ${each.message}` })),
      );
    }
  }
  throwIfAny(problems);
  if (hidden.size > 0) draft.hideKeys(hidden);
  const { json, secrets, secretKeys, integers } = draft;
  return { values: { json, secrets, ...(secretKeys.length > 0 && { secretKeys }) }, integers };
}
