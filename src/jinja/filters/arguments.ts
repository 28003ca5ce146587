import { type AnsibleVersion, type Builtin, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { itemCell } from "../methods/index.ts";
import { iterate } from "../values/access.ts";
import { type Cell, cellsOf, Deferred, force, peek, unseal } from "../values/cell.ts";
import { Dict } from "../values/dict.ts";
import { defined, isMissing, truthy, typeName, Undefined, type Value } from "../values/value.ts";

export function wrongType(what: string, wanted: string, value: Value): never {
  return fail(`${what} must be ${wanted}, not ${typeName(defined(value))}`);
}

/** For where Python takes a string and converts nothing else to one. */
export function needText(value: Value, what = "the input"): string {
  return typeof value === "string" ? value : wrongType(what, "a string", value);
}

export function needDict(value: Value, what = "the input"): Dict {
  return value instanceof Dict ? value : wrongType(what, "a dict", value);
}

/** The items of an iterable, neither rendered nor decrypted. */
export const cellsIn = (value: Value): readonly Cell[] => cellsOf(iterate(value));

/**
 * For a filter that only moves the items of its input and arguments about. It decrypts none, but like Ansible's it
 * fails on an undefined one, which 2.16 lets pass unless it is a variable's.
 */
export function moving(part: "items" | "entries", parameters: string, run: Builtin["run"]): Builtin {
  return builtin(parameters, (call, input, ...args) => {
    for (const source of [input, ...call.rest]) {
      if (part === "entries" || Array.isArray(source)) refuseMissingMembers(source, call.release);
    }
    return run(call, input, ...args);
  });
}

/** Fails on an undefined item of a list or value of a dict. */
export function refuseMissingMembers(container: Value, release: AnsibleVersion): void {
  const members = container instanceof Dict ? container.values() : container;
  const cells = Array.isArray(members) ? cellsOf(members) : [];
  for (const cell of cells) if (release !== "2.16" || cell instanceof Deferred) refuseMissing(peek(cell));
}

export function refuseMissing(value: Value): void {
  if (isMissing(value)) value.fail();
}

/** `owner[key]`, which may be `Sealed`. */
export const peekItem = (owner: Value, key: Value): Value => peek(itemCell(unseal(owner), key));

/** Reads `attribute` from an item: a key, an index, or a dotted path of them. The result may be `Sealed`. */
export function attributeReader(attribute: Value, fallback: Value = null): (item: Cell) => Value {
  const toKey = (part: string): Value => (/^\d+$/.test(part) ? BigInt(part) : part);
  const path = typeof attribute === "string" ? attribute.split(".").map(toKey) : attribute === null ? [] : [attribute];
  return (item) => {
    let found = peek(item);
    for (const key of path) {
      found = peekItem(found, key);
      if (fallback !== null && found instanceof Undefined) found = fallback;
    }
    return found;
  };
}

/** What the sorting filters compare an item by. */
export function keyReader(attribute: Value, caseSensitive: Value, fallback: Value = null): (item: Cell) => Value {
  const read = attributeReader(attribute, fallback);
  const ignoresCase = !truthy(caseSensitive);
  return (item) => {
    const key = force(read(item));
    return ignoresCase && typeof key === "string" ? key.toLowerCase() : key;
  };
}
