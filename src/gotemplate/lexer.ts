import { TemplateError } from "./syntax.ts";

export interface Token {
  readonly kind: "text" | "open" | "close" | "end" | WordKind;
  readonly text: string;
  readonly offset: number;
}
type WordKind = "space" | "string" | "character" | "number" | "field" | "variable" | "name" | "symbol";

const OPEN = /\[\[(-[ \t\r\n])?/y;
const CLOSE = /[ \t\r\n]-\]\][ \t\r\n]*|\]\]/y;
const LETTER = String.raw`[\p{L}\p{Nd}_]`;

const WORDS: readonly (readonly [WordKind, RegExp])[] = [
  ["space", /[ \t\r\n]+?(?=[ \t\r\n]-\]\]|[^ \t\r\n]|$)/y],
  ["string", /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ["character", /'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'/y],
  ["number", /(?:[-+\d]|\.\d)(?:[eEpP][-+]|[\w.])*/y],
  ["field", new RegExp(`\\.${LETTER}*`, "uy")],
  ["variable", new RegExp(`\\$${LETTER}*`, "uy")],
  ["name", new RegExp(`${LETTER}+`, "uy")],
  ["symbol", /:=|[=|(),]/y],
];

/** What may follow a name, a field or a variable. */
const TERMINATOR = /[ \t\r\n.,|:()]|\]\]|$/y;

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

/** Splits a template at `[[ ]]`. Comments, and the spaces that `-` trims, leave no token. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  while (offset < source.length) {
    const found = source.indexOf("[[", offset);
    const start = found < 0 ? source.length : found;
    const opening = matchAt(OPEN, source, start) ?? "";
    let end = start;
    while (opening.length > 2 && end > offset && " \t\r\n".includes(source.charAt(end - 1))) end--;
    if (end > offset) tokens.push({ kind: "text", text: source.slice(offset, end), offset });
    if (!opening) break;
    const inside = start + opening.length;
    offset = source.startsWith("/*", inside) ? skipComment(source, inside) : readAction(source, start, inside, tokens);
  }
  return tokens;
}

function skipComment(source: string, start: number): number {
  const end = source.indexOf("*/", start + 2);
  if (end < 0) throw new TemplateError("this comment is never closed", start);
  const closing = matchAt(CLOSE, source, end + 2);
  if (!closing) throw new TemplateError("a comment must end right at the ]]", end, { hint: "write */]] or */ -]]" });
  return end + 2 + closing.length;
}

function readAction(source: string, start: number, inside: number, tokens: Token[]): number {
  tokens.push({ kind: "open", text: "[[", offset: start });
  for (let offset = inside; offset < source.length; ) {
    const closing = matchAt(CLOSE, source, offset);
    if (closing) {
      tokens.push({ kind: "close", text: "]]", offset });
      return offset + closing.length;
    }
    const token = readWord(source, offset);
    tokens.push(token);
    offset += token.text.length;
  }
  throw new TemplateError("this [[ is never closed", start, { hint: 'write [[ "[[" ]] for the brackets themselves' });
}

function readWord(source: string, offset: number): Token {
  for (const [kind, pattern] of WORDS) {
    const text = matchAt(pattern, source, offset);
    if (!text) continue;
    const after = offset + text.length;
    if (["field", "variable", "name"].includes(kind) && matchAt(TERMINATOR, source, after) === undefined) {
      const hint = kind === "field" ? 'read such a key with index: (index . "my-key")' : undefined;
      throw new TemplateError(`unexpected ${JSON.stringify(source[after])} after ${text}`, after, { hint });
    }
    return { kind, text, offset };
  }
  const character = source.charAt(offset);
  const message = "\"'`".includes(character) ? "this quote is never closed" : `unexpected ${JSON.stringify(character)}`;
  throw new TemplateError(message, offset);
}
