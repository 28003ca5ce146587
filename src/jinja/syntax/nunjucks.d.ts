// The undocumented part of nunjucks that our parser extends. This is why its version is pinned.
declare module "nunjucks/src/parser.js" {
  /** What the inherited rules build. Its operands are more of these, or whatever our own rules returned. */
  export interface NunjucksNode<Ours> {
    readonly typename: "Or" | "And" | "Not" | "Pow" | "Neg" | "Pos";
    readonly left: NunjucksNode<Ours> | Ours;
    readonly right: NunjucksNode<Ours> | Ours;
    readonly target: NunjucksNode<Ours> | Ours;
  }

  class Parser<Token, Ours> {
    nextToken(): Token;
    peekToken(): Token;
    skipValue(type: string, value: string): boolean;
    skipSymbol(name: string): boolean;
    /** Goes through `and` and `not`, then calls `parseIn`. */
    parseOr(): NunjucksNode<Ours> | Ours;
    parseIn(): Ours;
    /** Goes through the unary signs, calling `parsePrimary` and `parseFilter`. */
    parsePow(): NunjucksNode<Ours> | Ours;
    parsePrimary(): Ours;
    parseFilter(operand: NunjucksNode<Ours> | Ours): Ours;
  }

  const exported: { Parser: typeof Parser };
  export default exported;
}
