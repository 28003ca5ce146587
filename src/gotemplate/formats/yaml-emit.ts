// The text that go-yaml 3 writes, to the byte. It never folds a line.
import { bufferOf, decode, encode, hex, isUtf8 } from "../go/bytes.ts";
import { Duration } from "../go/duration.ts";
import { formatFloat } from "../go/strconv.ts";
import { GoTime } from "../go/time.ts";
import { GoObject, type Value } from "../go/values.ts";
import { tryParseTimestamp } from "./yaml-read.ts";
import { OLD_BOOLEANS, resolvePlain } from "./yaml-scalar.ts";

export type Leaf = Exclude<Value, Buffer | Value[] | Map<string, Value>>;

/** A comment (`inline`: beside the next entry), an item of a list, or with `key` an entry of a map. */
export type Entry =
  { readonly comment: string; readonly inline?: boolean } | { readonly key?: string; readonly value: Tree };
export interface Collection {
  readonly kind: "list" | "map";
  readonly entries: readonly Entry[];
}
export type Tree = Leaf | Collection;

export const isCollection = (tree: Tree): tree is Collection =>
  typeof tree === "object" && tree !== null && !(tree instanceof GoObject);

const LONGEST_SIMPLE_KEY = 128;
const SPECIAL_FLOATS = new Map([
  [Infinity, ".inf"],
  [-Infinity, "-.inf"],
  [Number.NaN, ".nan"],
]);

export interface Dialect {
  /** Columns for each level. */
  readonly step: number;
  /** The go-yaml in gomplate loses a line break at the start of a string. */
  readonly dropsLeadingBreak?: boolean;
}

/** Where a value goes: its further lines start at `indent`, and the key or dash that holds it is at `parent`. */
interface Place extends Dialect {
  readonly indent: number;
  readonly parent: number;
}

export function emitYaml(tree: Tree, dialect: Dialect): string {
  return node(tree, { ...dialect, parent: 0, indent: isCollection(tree) ? 0 : dialect.step });
}

const isBlock = (tree: Tree): boolean => isCollection(tree) && tree.entries.some((each) => "value" in each);

function node(tree: Tree, place: Place): string {
  if (!isCollection(tree)) return scalar(tree, place);
  if (!isBlock(tree)) return tree.kind === "list" ? "[]\n" : "{}\n";
  const written = tree.entries.flatMap((each, index) => {
    if ("comment" in each && each.inline) return [];
    const before = tree.entries[index - 1];
    const beside = before && "comment" in before && before.inline ? ` #${before.comment}` : "";
    return entry(each, place).replace("\n", () => `${beside}\n`);
  });
  return written.join(" ".repeat(place.indent));
}

function entry(item: Entry, place: Place): string {
  if ("comment" in item) return `#${item.comment}\n`;
  const { key, value } = item;
  const { step, indent: parent } = place;
  const afterIndicator = { ...place, parent, indent: parent + 2 };
  if (key === undefined) return `- ${node(value, afterIndicator)}`;
  if (key.length > LONGEST_SIMPLE_KEY || BREAK.test(decode(key))) {
    return `? ${scalar(key, afterIndicator)}${" ".repeat(parent)}: ${node(value, afterIndicator)}`;
  }
  const inner = { ...place, parent, indent: step * (Math.floor(parent / step) + 1) };
  const gap = isBlock(value) ? `\n${" ".repeat(inner.indent)}` : " ";
  return `${scalar(key, inner).slice(0, -1)}:${gap}${node(value, inner)}`;
}

function scalar(value: Leaf, place: Place): string {
  if (typeof value === "number") return `${SPECIAL_FLOATS.get(value) ?? formatFloat(value, "g")}\n`;
  if (value instanceof GoTime) return `${value.marshal()}\n`;
  const plain = value instanceof GoObject && !(value instanceof Duration) ? value.marshal() : value;
  if (typeof plain !== "string" && !(plain instanceof Duration)) return `${plain}\n`;
  const bytes = String(plain);
  return isUtf8(bytes) ? encode(string(decode(bytes), place)) : `!!binary ${string(base64Lines(bytes), place)}`;
}

function base64Lines(bytes: string): string {
  const text = bufferOf(bytes).toString("base64");
  return text.length < 70 ? text : text.replace(/.{1,70}/g, "$&\n");
}

const BREAK = /[\r\n\x85\u2028\u2029]/;
const UNPRINTABLE = /[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const INDICATOR = /^(---|\.\.\.|[#,[\]{}&*!|>'"%@`]|[?-]( |$)| )|:( |$)| #| $/;
const SEXAGESIMAL = /^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$/;

function looksLikeAnotherType(text: string): boolean {
  return (
    resolvePlain(text) !== text ||
    OLD_BOOLEANS.has(text) ||
    SEXAGESIMAL.test(text) ||
    tryParseTimestamp(text) !== undefined
  );
}

function string(text: string, place: Place): string {
  if (UNPRINTABLE.test(text)) return doubleQuoted(text);
  if (text.includes("\n")) return / $| [\n\x85\u2028\u2029]/.test(text) ? doubleQuoted(text) : literal(text, place);
  if (looksLikeAnotherType(text) || text.includes("\t") || BREAK.test(text)) return doubleQuoted(text);
  return INDICATOR.test(text) ? `'${text.replaceAll("'", "''")}'\n` : `${text}\n`;
}

function literal(text: string, { indent, parent, dropsLeadingBreak }: Place): string {
  const indentHint = /^[ \n]/.test(text) ? indent - parent : "";
  const keep = /(^|\n)\n$/.test(text) ? "+" : "";
  const lines = text.replace(/\n$/, "").split("\n");
  if (dropsLeadingBreak && lines[0] === "") lines.shift();
  const body = lines.map((line) => `${line && " ".repeat(indent) + line}\n`).join("");
  return `|${indentHint}${text.endsWith("\n") ? keep : "-"}\n${body}`;
}

const ESCAPED = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029';
const ESCAPES = '0abtnvfre"\\NLP';

function doubleQuoted(text: string): string {
  const characters = [...text].map((character) => {
    if (ESCAPED.includes(character)) return `\\${ESCAPES[ESCAPED.indexOf(character)]}`;
    if (!UNPRINTABLE.test(character)) return character;
    const code = character.codePointAt(0) ?? 0;
    if (code <= 0xff) return `\\x${hex(code, 2).toUpperCase()}`;
    return code <= 0xffff ? `\\u${hex(code, 4).toUpperCase()}` : `\\U${hex(code, 8).toUpperCase()}`;
  });
  return `"${characters.join("")}"\n`;
}
