/// <reference path="./nunjucks.d.ts" />
import nunjucks from "nunjucks/src/parser.js";
import { LIMITS } from "../limits.ts";
import { ParseError } from "./settings.ts";
import type { Token, TokenType } from "./tokenizer.ts";
import type { Expression } from "./tree.ts";

class TokenSource {
  index = 0;

  constructor(readonly tokens: readonly Token[]) {}

  /** The last token, which marks the end, repeats for ever. */
  at(index: number): Token {
    return this.tokens[Math.min(index, this.tokens.length - 1)] as Token;
  }

  nextToken(): Token {
    return this.at(this.index++);
  }
}

const TOKEN_NAMES: Partial<Record<TokenType, string>> = {
  end: "the end of the template",
  "variable-end": "the end of the tag",
  "block-end": "the end of the tag",
  string: "a string",
};

/** nunjucks' token cursor, with our errors and one more token of lookahead. */
export class Cursor extends nunjucks.Parser<Token, Expression> {
  private readonly source: TokenSource;
  private depth = 0;

  constructor(tokens: readonly Token[]) {
    const source = new TokenSource(tokens);
    super(source);
    this.source = source;
  }

  protected peekSecond(): Token {
    this.peekToken();
    return this.source.at(this.source.index);
  }

  /** nunjucks' own takes the token and puts it back, which is most of the time that parsing takes. */
  override skipValue(type: string, value: string): boolean {
    const token = this.peekToken();
    if (token.value !== value || token.type !== type) return false;
    this.nextToken();
    return true;
  }

  protected atOperator(value: string): boolean {
    return isToken(this.peekToken(), "operator", value);
  }

  protected atSymbol(value: string): boolean {
    return isToken(this.peekToken(), "symbol", value);
  }

  protected skipOperator(value: string): boolean {
    return this.skipValue("operator", value);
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
