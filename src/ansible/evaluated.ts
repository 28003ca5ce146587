import { type Data, Timestamp } from "../core/data.ts";
import { type MarkedText, type Path, secretText } from "../core/secret.ts";
import { type Cell, cellsOf, peek, Sealed, unsealQuietly } from "../jinja/values/cell.ts";
import { Moment } from "../jinja/values/datetime.ts";
import { Dict } from "../jinja/values/dict.ts";
import { unmark } from "../jinja/values/markup.ts";
import { OMIT } from "../jinja/values/omit.ts";
import { str } from "../jinja/values/print.ts";
import { BLANK, defined, PyObject, type Value } from "../jinja/values/value.ts";
import { OMIT_TEXT } from "./variables/magic.ts";

/** A value with all of it rendered and decrypted. */
export interface Evaluated {
  readonly value: Data;
  /** Whether any of it is secret. */
  readonly secret: boolean;
  /** Where. A path covers all beneath it, and the empty one the whole value. */
  readonly secretPaths: readonly Path[];
  /** For a string, which parts of it. */
  readonly marked?: MarkedText;
}

/** As in a task's arguments, an entry that is `omit` counts as left out. */
export function isOmitted(value: Value): boolean {
  const content = value instanceof Sealed && !value.isText ? value.openQuietly() : value;
  return content === OMIT || content === OMIT_TEXT;
}

export function toEvaluated(root: Value): Evaluated {
  const secretPaths: Path[] = [];

  function convert(cell: Cell, path: Path, covered: boolean): Data {
    const given = peek(cell);
    const secret = given instanceof Sealed;
    if (secret && !covered) secretPaths.push(path);
    const value = given === BLANK ? "" : unmark(defined(unsealQuietly(given)));
    const inner = (item: Cell, step: string | number): Data => convert(item, [...path, step], covered || secret);
    const kept = (item: Cell): boolean => !isOmitted(peek(item));
    if (value instanceof Dict) {
      const entries = value.cells().filter(([, item]) => kept(item));
      return new Map(entries.map(([key, item]) => [convert(key, path, true), inner(item, str(key))]));
    }
    if (value instanceof Moment) return toTimestamp(value);
    const items = value instanceof PyObject ? (value.iterate?.() ?? str(value)) : value;
    return Array.isArray(items) ? cellsOf(items).filter(kept).map(inner) : (items as Data);
  }

  const value = isOmitted(root) ? null : convert(root, [], false);
  const secret = secretPaths.length > 0;
  if (typeof value !== "string") return { value, secret, secretPaths };
  const spans = root instanceof Sealed ? (root.about.spans ?? secretText(value).secrets) : [];
  return { value, secret, secretPaths, marked: { text: value, secrets: spans } };
}

function toTimestamp(moment: Moment): Data {
  if (moment.typeName === "time") return moment.str();
  const { year, month, day, hour, minute, second, microsecond, offset } = moment.fields;
  const time = { hour, minute, second, microsecond, offsetMinutes: offset === undefined ? undefined : offset / 60 };
  return new Timestamp({ year, month, day }, moment.typeName === "date" ? undefined : time);
}
