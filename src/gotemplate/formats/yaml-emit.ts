// The text that go-yaml 3 writes, to the byte. It never folds a line.
import { bufferOf, decode, encode, hex, isUtf8 } from "../go/bytes.ts";
import { Duration } from "../go/duration.ts";
import { formatFloat } from "../go/strconv.ts";
import { GoTime } from "../go/time.ts";
import { GoObject, type Value } from "../go/values.ts";
import { tryParseTimestamp } from "./yaml-read.ts";
import { OLD_BOOLEANS, resolvePlain } from "./yaml-scalar.ts";

export type Leaf = Exclude<Value, Buffer | Value[] | Map<string, Value>>;

/** A comment, an item of a list, or with `key` an entry of a map. */
export type Entry = { readonly comment: string } | { readonly key?: string; readonly value: Tree };
export interface Collection {
  readonly kind: "list" | "map";
  readonly entries: readonly Entry[];
}
export type Tree = Leaf | Collection;

export const isCollection = (tree: Tree): tree is Collection =>
  typeof tree === "object" && tree !== null && !(tree instanceof GoObject);

const LONGEST_SIMPLE_KEY = 128;

export function emitYaml(tree: Tree, step: number): string {
  return new Emitter(step).node(tree, isCollection(tree) ? 0 : step);
}

class Emitter {
  constructor(private readonly step: number) {}

  /** Lines after the first start at `indent`. */
  node(tree: Tree, indent: number): string {
    if (!isCollection(tree)) return scalar(tree, indent, this.step);
    if (!isBlock(tree)) return tree.kind === "list" ? "[]\n" : "{}\n";
    return tree.entries.map((entry) => this.entry(entry, indent)).join(" ".repeat(indent));
  }

  private entry(entry: Entry, indent: number): string {
    if ("comment" in entry) return `#${entry.comment}\n`;
    const { key, value } = entry;
    if (key === undefined) return `- ${this.node(value, indent + 2)}`;
    const inner = this.step * (Math.floor(indent / this.step) + 1);
    const written = scalar(key, inner, this.step);
    if (key.length > LONGEST_SIMPLE_KEY || BREAK.test(decode(key))) {
      return `? ${written}${" ".repeat(indent)}: ${isBlock(value) ? " ".repeat(Math.max(0, inner - indent - 2)) : ""}${this.node(value, inner)}`;
    }
    return `${written.trimEnd()}:${isBlock(value) ? `\n${" ".repeat(inner)}` : " "}${this.node(value, inner)}`;
  }
}

const isBlock = (tree: Tree): boolean => isCollection(tree) && tree.entries.some((entry) => "value" in entry);

function scalar(value: Leaf, indent: number, step: number): string {
  if (typeof value === "number") {
    return `${formatFloat(value, "g")
      .replace(/\+?Inf/, ".inf")
      .replace("NaN", ".nan")}\n`;
  }
  if (value instanceof GoTime) return `${value.marshal()}\n`;
  const plain = value instanceof GoObject && !(value instanceof Duration) ? value.marshal() : value;
  if (typeof plain !== "string" && !(plain instanceof Duration)) return `${plain}\n`;
  const bytes = String(plain);
  return isUtf8(bytes)
    ? encode(string(decode(bytes), indent, step))
    : `!!binary ${string(base64Lines(bytes), indent, step)}`;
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

function string(text: string, indent: number, step: number): string {
  if (UNPRINTABLE.test(text)) return doubleQuoted(text);
  if (text.includes("\n"))
    return / $| [\n\x85\u2028\u2029]/.test(text) ? doubleQuoted(text) : literal(text, indent, step);
  if (looksLikeAnotherType(text) || text.includes("\t") || BREAK.test(text)) return doubleQuoted(text);
  return INDICATOR.test(text) ? `'${text.replaceAll("'", "''")}'\n` : `${text}\n`;
}

function literal(text: string, indent: number, step: number): string {
  const indentHint = /^[ \n]/.test(text) ? step : "";
  const keep = /(^|\n)\n$/.test(text) ? "+" : "";
  const lines = text.replace(/\n$/, "").split("\n");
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
