/// <reference path="./nunjucks.d.ts" />
import nunjucks from "nunjucks/src/parser.js";
import { LIMITS } from "../limits.ts";
import { ParseError } from "./settings.ts";
import type { Token, TokenType } from "./tokenizer.ts";
import type { Expression } from "./tree.ts";

const TOKEN_NAMES: Partial<Record<TokenType, string>> = {
  end: "the end of the template",
  "variable-end": "the end of the tag",
  "block-end": "the end of the tag",
  string: "a string",
};

/** nunjucks' parser over a list of tokens, with our errors and one more token of lookahead. */
export class Cursor extends nunjucks.Parser<Token, Expression> {
  private index = 0;
  /** The last token, which marks the end, repeats for ever. */
  private current: Token;
  private depth = 0;

  constructor(private readonly list: readonly Token[]) {
    super();
    this.current = list[0] as Token;
  }

  override peekToken(): Token {
    return this.current;
  }

  override nextToken(): Token {
    const token = this.current;
    this.current = this.list[++this.index] ?? token;
    return token;
  }

  protected peekSecond(): Token {
    return this.list[this.index + 1] ?? this.current;
  }

  /** nunjucks' own takes the token and puts it back. */
  override skipValue(type: string, value: string): boolean {
    const token = this.current;
    if (token.value !== value || token.type !== type) return false;
    this.nextToken();
    return true;
  }

  protected atOperator(value: string): boolean {
    return isToken(this.current, "operator", value);
  }

  protected atSymbol(value: string): boolean {
    return isToken(this.current, "symbol", value);
  }

  protected skipOperator(value: string): boolean {
    return this.current.value === value && this.skipValue("operator", value);
  }

  override skipSymbol(value: string): boolean {
    return this.current.value === value && this.skipValue("symbol", value);
  }

  protected expectOperator(value: string): void {
    if (!this.skipOperator(value)) this.expected(`'${value}'`);
  }

  protected expectSymbol(value: string): void {
    if (!this.skipSymbol(value)) this.expected(`'${value}'`);
  }

  protected expectToken(type: TokenType): Token {
    return this.peekToken().type === type ? this.nextToken() : this.expected(TOKEN_NAMES[type] ?? "a name");
  }

  protected expectName(): string {
    return this.expectToken("symbol").value;
  }

  protected expected(what: string, hint?: string): never {
    const { type, value } = this.peekToken();
    return this.refuse(`expected ${what}, found ${TOKEN_NAMES[type] ?? `'${value}'`}`, hint);
  }

  protected refuse(message: string, hint?: string, offset = this.peekToken().start): never {
    throw new ParseError(message, offset, hint);
  }

  /** Parses items with commas between them, and perhaps one after, up to and including `closer`. */
  protected commaList<Item>(closer: string, parseItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.skipOperator(closer)) {
      items.push(parseItem());
      if (!this.atOperator(closer) && !this.skipOperator(",")) this.expected(`',' or '${closer}'`);
    }
    return items;
  }

  protected nested<Result>(parse: () => Result): Result {
    if (++this.depth > LIMITS.nesting) this.refuse(`this is nested too deeply: the limit is ${LIMITS.nesting}`);
    const result = parse();
    this.depth--;
    return result;
  }
}

export const isToken = (token: Token, type: TokenType, value: string): boolean =>
  token.type === type && token.value === value;
