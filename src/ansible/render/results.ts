import { type MarkedText, plainText } from "../../core/secret.ts";
import type { AnsibleVersion } from "../../jinja/builtin.ts";
import { countContainer } from "../../jinja/limits.ts";
import type { Output, Printed } from "../../jinja/runtime/output.ts";
import { unrolled } from "../../jinja/runtime/printed.ts";
import { TracedText, trace } from "../../jinja/runtime/trace.ts";
import { type Cell, cellsOf, Deferred, Sealed, unsealQuietly } from "../../jinja/values/cell.ts";
import { PySet } from "../../jinja/values/collections.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { isInteger } from "../../jinja/values/numbers.ts";
import { isPlainTuple, type Value } from "../../jinja/values/value.ts";
import { IntegerSet } from "../filters/hash-order.ts";
import { tryParseLiteral } from "../python-literal.ts";
import { copyOf } from "../variables/lazy-dict.ts";
import { DataDict } from "../variables/views.ts";
import { countFinalNewlines, type Prepared } from "./templates.ts";

// What a render's output becomes: the text of a file, or the value of a variable.

/**
 * Under 2.16, the texts that `to_json`, `string` or the like gave to the template being rendered. Ansible gives such
 * text a type of its own, and does not turn it back into a list or a dict when it is all that a variable holds.
 */
export const serialized = { texts: undefined as Set<Value> | undefined };

export function isSerialized(value: Value): boolean {
  return serialized.texts?.has(value instanceof Sealed && value.about.spans ? value.openQuietly() : value) ?? false;
}

export function noteSerialized(text: Value): void {
  serialized.texts ??= new Set();
  serialized.texts.add(text);
}

function withFinalNewlines(
  printed: Printed,
  { template, finalNewlines, outerNewline }: Prepared,
  release: AnsibleVersion,
): Printed {
  if (finalNewlines === 0) return printed;
  const missing = finalNewlines - countFinalNewlines(printed.text);
  if (missing <= 0) return printed;
  const newline = release === "2.16" ? template.syntax.newline_sequence : outerNewline;
  return { text: printed.text + newline.repeat(missing), secrets: printed.secrets, traced: printed.traced };
}

const isText = (value: Value): boolean => typeof value === "string" || (value instanceof Sealed && value.isText);

/** What the template module writes. 2.20 adds no line break to a lone value that is not text, nor to nothing. */
export function fileText(output: Output, prepared: Prepared, release: AnsibleVersion): Printed {
  const only = release === "2.20" ? output.only() : undefined;
  return only === undefined || isText(only) ? withFinalNewlines(output.finish(), prepared, release) : output.finish();
}

export function textValue(printed: Printed): Value {
  trace.log?.push(new TracedText(printed.text, printed.traced));
  return Sealed.text(printed);
}

/** A vault value stays one through an alias, undecrypted. */
function isVaultAlias(only: Value | undefined, { finalNewlines }: Prepared): only is Sealed {
  return only instanceof Sealed && only.about.ciphertext !== undefined && finalNewlines === 0;
}

/** 2.20: a value that stands alone keeps its type. */
export function nativeValue(output: Output, prepared: Prepared): Value {
  const only = output.only();
  if (isVaultAlias(only, prepared) || (only !== undefined && !isText(only))) return only;
  return textValue(withFinalNewlines(output.finish(), prepared, "2.20"));
}

/** 2.16: all is printed, and what then looks like a list, a dict or a bool is read back as Python. */
export function evaluatedValue(output: Output, prepared: Prepared): Value {
  const only = output.only();
  if (isVaultAlias(only, prepared)) return aliasOf(only, readBack);
  // Printing a list or a dict would render all of it, and reading it back would give the same.
  const lone = only === undefined || isText(only) ? null : unrolled(unsealQuietly(only));
  if ((Array.isArray(lone) || lone instanceof Dict) && readsBack(lone, 0))
    return copyOf(only instanceof Sealed ? Sealed.of(lone) : lone, aliasOf);

  const printed = output.finish();
  const staysText = only !== undefined && isSerialized(printed.text);
  return (staysText ? undefined : tryReadLiteral(printed)) ?? textValue(withFinalNewlines(printed, prepared, "2.16"));
}

/** Still undecrypted; `convert` is applied to its text. */
function aliasOf(vault: Sealed, convert = (value: Value) => value): Sealed {
  return new Sealed(() => convert(vault.openQuietly()), { ...vault.about, aliased: true });
}

function readBack(value: Value): Value {
  return (typeof value === "string" ? tryReadLiteral(plainText(value)) : undefined) ?? value;
}

/** Python's parser stops at this depth too. */
const DEEPEST = 200;

function readsBack(cell: Cell, depth: number): boolean {
  if (typeof cell === "number") return Number.isFinite(cell);
  if (typeof cell !== "object" || cell === null || cell instanceof Uint8Array || cell instanceof Deferred) return true;
  if (cell instanceof Sealed) return cell.isText || readsBack(cell.openQuietly(), depth);
  if (cell instanceof DataDict && cell.isUntouched) return cell.isLiteral();
  countContainer();
  const items = cell instanceof Dict ? cell.cells().flat(1) : isPlainTuple(cell) ? cell.items : cell;
  return (
    Array.isArray(items) && depth < DEEPEST && cellsOf(items as Value[]).every((item) => readsBack(item, depth + 1))
  );
}

const JSON_WORDS: Readonly<Record<string, string>> = { true: "True", false: "False", null: "None" };
const STRING_OR_JSON_WORD = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:true|false|null)\b/gs;

const setOf = (items: Value[]): PySet => new PySet(items.every(isInteger) ? new IntegerSet(items).items() : items);

function tryReadLiteral({ text, secrets }: MarkedText): Value | undefined {
  if (!/^(?:[[{]|(?:True|False)$)/.test(text)) return undefined;
  const data = tryParseLiteral(text.replace(STRING_OR_JSON_WORD, (word) => JSON_WORDS[word] ?? word));
  if (data === undefined) return undefined;
  const value = fromData(data);
  const literal = text.startsWith("{") && Array.isArray(value) ? setOf(value) : value;
  return secrets.length > 0 ? Sealed.of(literal) : literal;
}
