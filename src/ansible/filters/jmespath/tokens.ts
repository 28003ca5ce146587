import { JsonReader } from "../../../core/yaml/json.ts";
import { Source } from "../../../core/yaml/source.ts";
import { fail } from "../../../jinja/errors.ts";
import { fromData } from "../../../jinja/values/convert.ts";
import type { Value } from "../../../jinja/values/value.ts";

export interface Token {
  /** `name`, `quoted`, `number`, `literal`, `end`, or the punctuation itself. */
  readonly kind: string;
  readonly value: Value;
  readonly offset: number;
}

const TOKEN =
  /[ \t\r\n]+|[a-zA-Z_]\w*|-?\d+|(["'`])(?:\\.|(?!\1)[^\\])*\1|\[[\]?]|&&|\|\||[<>!=]=|[.*[\],:@(){}&|<>!]/sy;

export function badQuery(cause: string, offset: number): never {
  return fail(`bad JMESPath query: ${cause} at position ${offset}`);
}

function tryJson(text: string): Value | undefined {
  const data = new JsonReader(new Source(text, "query")).tryRead();
  return data === undefined ? undefined : fromData(data);
}

function toToken(text: string, offset: number): Token {
  const [first = "", inner] = [text[0], text.slice(1, -1)];
  if (first === "'") return { kind: "literal", value: inner.replaceAll("\\'", "'"), offset };
  if (first === '"') return { kind: "quoted", value: tryJson(text) ?? badQuery("a bad quoted name", offset), offset };
  if (first === "`") {
    const json = inner.replaceAll("\\`", "`");
    const value = tryJson(json);
    // What is not JSON is taken for a string without its quotes, as older queries rely on.
    return {
      kind: "literal",
      value: value === undefined ? (tryJson(`"${json.trimStart()}"`) ?? badQuery("a bad literal", offset)) : value,
      offset,
    };
  }
  if (/[-\d]/.test(first)) return { kind: "number", value: BigInt(text), offset };
  return { kind: /\w/.test(first) ? "name" : text, value: text, offset };
}

export function tokenize(query: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < query.length; offset = TOKEN.lastIndex) {
    TOKEN.lastIndex = offset;
    const text = TOKEN.exec(query)?.[0] ?? badQuery("an unknown or unclosed token", offset);
    if (text.trim() !== "") tokens.push(toToken(text, offset));
  }
  return tokens;
}
