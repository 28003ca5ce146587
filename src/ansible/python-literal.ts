import { type Data, type DataMap, DataTuple } from "../core/data.ts";
import { SIMPLE_ESCAPES } from "../jinja/syntax/string-literal.ts";

const DIGITS = String.raw`\d(?:_?\d)*`;
const EXPONENT = `[eE][-+]?${DIGITS}`;
const FLOAT = new RegExp(
  String.raw`(?:${DIGITS}\.(?:${DIGITS})?|\.${DIGITS})(?:${EXPONENT})?|${DIGITS}${EXPONENT}`,
  "y",
);
const INT = /0[xX](?:_?[\da-fA-F])+|0[oO](?:_?[0-7])+|0[bB](?:_?[01])+|[1-9](?:_?\d)*|0(?:_?0)*/y;
const STRING = /([uU]|[bB][rR]?|[rR][bB]?|)(?:('''|""")((?:\\.|[^\\])*?)\2|(?!'''|""")(['"])((?:\\.|[^\\\n])*?)\4)/sy;
const WORD = /(?:True|False|None)\b|set\(\)/y;
const WORDS: Readonly<Record<string, Data>> = { True: true, False: false, None: null };
const GAP = /(?:\s|#[^\n]*)*/y;
const MAX_DEPTH = 200;

const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gs;
const BYTE_ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|([^\s\S])|([^\s\S])|(.))/gs;

/** Python's `ast.literal_eval`; `undefined` for a text that is no literal. A set gives a list. */
export function tryParseLiteral(text: string): Data | undefined {
  if (!/^\s*[-+\d.'"([{TFNsuUrRbB]/.test(text)) return undefined;
  return new LiteralReader(text).read();
}

/** The text that a string literal's escapes stand for; `undefined` if one is malformed. */
export function tryUnescape(body: string, { bytes = false } = {}): string | undefined {
  let valid = true;
  const text = body.replace(bytes ? BYTE_ESCAPE : ESCAPE, (whole, octal, x, u, wide, other?: string) => {
    if (other !== undefined) {
      if (other === "x" || (!bytes && "uUN".includes(other))) valid = false;
      return SIMPLE_ESCAPES[other] ?? whole;
    }
    const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(x ?? u ?? wide, 16);
    if (code <= 0x10ffff) return String.fromCodePoint(code);
    valid = false;
    return "";
  });
  return valid ? text : undefined;
}

const isHashable = (data: Data): boolean => !(data instanceof Map || Array.isArray(data));

class LiteralReader {
  private offset = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  read(): Data | undefined {
    return this.tupleOrValue(() => this.peek() === undefined);
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  private peek(): string | undefined {
    this.match(GAP);
    return this.text[this.offset];
  }

  private take(mark: string): boolean {
    if (this.peek() !== mark) return false;
    this.offset++;
    return true;
  }

  /** Reads entries between commas, until `closed`. Gives the number of commas. */
  private commaSeparated(closed: () => boolean, readEntry: () => boolean): number | undefined {
    let commas = 0;
    while (!closed()) {
      if (!readEntry()) return undefined;
      if (!this.take(",")) return closed() ? commas : undefined;
      commas++;
    }
    return commas;
  }

  private readInto(items: Data[]): boolean {
    const item = this.value();
    if (item !== undefined) items.push(item);
    return item !== undefined;
  }

  private tupleOrValue(closed: () => boolean): Data | undefined {
    const items: Data[] = [];
    const commas = this.commaSeparated(closed, () => this.readInto(items));
    if (commas === undefined) return undefined;
    return commas === 0 && items.length === 1 ? items[0] : new DataTuple(items);
  }

  private value(): Data | undefined {
    if (this.depth > MAX_DEPTH) return undefined;
    this.depth++;
    const value = this.unboundedValue();
    this.depth--;
    return value;
  }

  private unboundedValue(): Data | undefined {
    if (this.take("(")) return this.tupleOrValue(() => this.take(")"));
    if (this.take("[")) return this.list();
    if (this.take("{")) return this.dictOrSet();
    const negative = this.take("-");
    if (negative || this.take("+")) {
      const number = this.peek() === "(" ? this.value() : this.number();
      if (typeof number !== "bigint" && typeof number !== "number") return undefined;
      return negative ? -number : number;
    }
    const word = this.match(WORD)?.[0];
    if (word !== undefined) return word in WORDS ? WORDS[word] : [];
    return this.number() ?? this.strings();
  }

  private number(): bigint | number | undefined {
    this.peek();
    const float = this.match(FLOAT)?.[0];
    if (float !== undefined) return Number(float.replaceAll("_", ""));
    const int = this.match(INT)?.[0];
    return int === undefined ? undefined : BigInt(int.replaceAll("_", ""));
  }

  /** Literals that stand side by side are one string. */
  private strings(): string | Uint8Array | undefined {
    let text = "";
    let bytes: boolean | undefined;
    for (let match = this.match(STRING); match; match = this.peek() ? this.match(STRING) : null) {
      const [prefix, body] = [match[1]?.toLowerCase() ?? "", match[3] ?? match[5] ?? ""];
      bytes ??= prefix.includes("b");
      const part = prefix.includes("r") ? body : tryUnescape(body, { bytes });
      if (part === undefined || bytes !== prefix.includes("b") || (bytes && /[^\0-\x7f]/.test(body))) return undefined;
      text += part;
    }
    if (bytes === undefined) return undefined;
    return bytes ? new Uint8Array(Buffer.from(text, "latin1")) : text;
  }

  private list(): Data[] | undefined {
    const items: Data[] = [];
    const commas = this.commaSeparated(
      () => this.take("]"),
      () => this.readInto(items),
    );
    return commas === undefined ? undefined : items;
  }

  private dictOrSet(): Data | undefined {
    const [keys, values]: [Data[], Data[]] = [[], []];
    const commas = this.commaSeparated(
      () => this.take("}"),
      () => this.readInto(keys) && (!this.take(":") || this.readInto(values)),
    );
    if (commas === undefined || !keys.every(isHashable)) return undefined;
    if (values.length !== keys.length) return values.length === 0 ? [...new Set(keys)] : undefined;
    const map: DataMap = new Map(keys.map((key, index) => [key, values[index] ?? null]));
    return map;
  }
}
