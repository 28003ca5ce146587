import { didYouMean } from "../../core/suggest.ts";
import { isToken } from "./cursor.ts";
import { CONSTANTS, ExpressionParser } from "./expressions.ts";
import { type KnownExpressions, knownExpressions, loopIdentity } from "./known.ts";
import type { Syntax } from "./settings.ts";
import { type Token, tokenize } from "./tokenizer.ts";
import type { Application, Body, Branch, Expression, Parameter, Statement, Tag, Target } from "./tree.ts";

/** The text that a tree's offsets refer to: its lines end in `\n`, and Jinja2 drops the last line end. */
export function normalize(source: string, syntax: Syntax): string {
  const text = source.includes("\r") ? source.replace(/\r\n?/g, "\n") : source;
  return text.endsWith("\n") && !syntax.keep_trailing_newline ? text.slice(0, -1) : text;
}

/** Parses normalized text as Jinja2 does, or throws a `ParseError`. */
export function parse(text: string, syntax: Syntax): Body {
  const known = knownExpressions(syntax);
  return new TemplateParser(tokenize(text, syntax, known), text, syntax, known).parseBody([]);
}

const TAGS = "if for set with filter macro call block extends include import from print autoescape raw".split(" ");
const EXTENSION_HINTS: ReadonlyMap<string, string> = new Map([
  ["do", "write {% set _ = … %}, or set `jinja2_extensions = jinja2.ext.do` in ansible.cfg"],
  ["break", "the loopcontrols extension is not supported: filter the loop with `for x in xs if …`"],
  ["continue", "the loopcontrols extension is not supported: filter the loop with `for x in xs if …`"],
]);

class TemplateParser extends ExpressionParser {
  /** Where the tag being read starts. */
  private tagStart = 0;
  private openLoops = 0;
  private readonly blockNames = new Set<string>();

  constructor(
    tokens: readonly Token[],
    private readonly text: string,
    private readonly syntax: Syntax,
    private readonly known: KnownExpressions | undefined,
  ) {
    super(tokens);
  }

  /** Parses up to a tag that starts with one of `enders`, and leaves that word to be read. */
  parseBody(enders: readonly string[]): Statement[] {
    const opened = this.tagStart;
    const body: Statement[] = [];
    for (;;) {
      const token = this.nextToken();
      this.tagStart = token.start;
      const known = token.type === "known" ? this.known?.get(token.value) : undefined;
      if (known) body.push({ type: "print", value: known, tag: token });
      else if (token.type === "data") body.push({ type: "text", text: token.value, tag: token });
      else if (token.type === "variable-start") body.push(this.parseOutput(token));
      else if (token.type === "end") {
        return enders.length === 0 ? body : this.refuse(`this block has no {% ${enders.at(-1)} %}`, undefined, opened);
      } else if (this.peekToken().type === "symbol" && enders.includes(this.peekToken().value)) return body;
      else {
        const parsed = this.nested(() => this.parseStatement(enders));
        if (Array.isArray(parsed)) body.push(...parsed);
        else body.push(parsed);
      }
    }
  }

  private parseOutput(opening: Token): Statement {
    const value = this.parseTuple();
    const { start } = this.peekToken();
    const tag = this.closeTag("variable-end");
    // `-}}` also strips the text after it.
    if (this.text.startsWith("}}", start)) this.known?.set(this.text.slice(opening.end, start), value);
    return { type: "print", value, tag };
  }

  private closeTag(type: "block-end" | "variable-end" = "block-end"): Tag {
    return { start: this.tagStart, end: this.expectToken(type).end };
  }

  /** As Python's does, a tag that opens a block may end in a colon. */
  private openBlock(): Tag {
    this.skipOperator(":");
    return this.closeTag();
  }

  /** The rest of an opening tag, the body and the closing tag. */
  private parseEnclosed(ender: string): { tag: Tag; body: Body } {
    const tag = this.openBlock();
    const body = this.parseBody([ender]);
    this.endBlock();
    return { tag, body };
  }

  private endBlock(): void {
    this.nextToken();
    this.closeTag();
  }

  private parseStatement(enders: readonly string[]): Statement | Statement[] {
    const word = this.expectName();
    switch (word) {
      case "if":
        return this.parseIf();
      case "for":
        return this.parseFor();
      case "set":
        return this.parseSet();
      case "with":
        return this.parseWith();
      case "filter":
        return {
          type: "filterBlock",
          filters: this.parseFilters([this.parseApplication()]),
          ...this.parseEnclosed("endfilter"),
        };
      case "macro":
        return this.parseMacro();
      case "call":
        return this.parseCall();
      case "block":
        return this.parseBlock();
      case "extends":
        return { type: "extends", template: this.parseExpression(), tag: this.closeTag() };
      case "include":
        return this.parseInclude();
      case "import":
        return this.parseImport();
      case "from":
        return this.parseFrom();
      case "print":
        return this.parsePrint();
      case "autoescape":
        // Ansible prints every value as it is, so this only opens a scope.
        this.parseExpression();
        return { type: "with", bindings: [], ...this.parseEnclosed("endautoescape") };
    }
    if (word === "do" && this.syntax.doTag) {
      return {
        type: "with",
        bindings: [[{ type: "name", name: "_" }, this.parseTuple()]],
        body: [],
        tag: this.closeTag(),
      };
    }
    if (!/^(end|else$|elif$)/.test(word)) {
      return this.refuse(
        `unknown tag '${word}'`,
        EXTENSION_HINTS.get(word) ?? didYouMean(word, [...enders, ...TAGS]),
        this.tagStart,
      );
    }
    const hint = enders.length > 0 ? `the open block needs {% ${enders.at(-1)} %}` : "no block is open here";
    return this.refuse(`unexpected '${word}'`, hint, this.tagStart);
  }

  private parseElse(ender: string): Body {
    if (this.skipSymbol("else")) return this.parseEnclosed(ender).body;
    this.endBlock();
    return [];
  }

  private parseIf(): Statement {
    const parseBranch = (): Branch => ({
      test: this.parseTuple(() => this.parseCondition()),
      tag: this.openBlock(),
      body: this.parseBody(["elif", "else", "endif"]),
    });
    const first = parseBranch();
    const branches = [first];
    while (this.skipSymbol("elif")) branches.push(parseBranch());
    return { type: "if", tag: first.tag, branches, otherwise: this.parseElse("endif") };
  }

  private parseFor(): Statement {
    const start = this.tagStart;
    this.openLoops++;
    const target = this.parseTarget();
    this.expectSymbol("in");
    const loop: Statement = {
      type: "for",
      target,
      items: this.parseTuple(() => this.parseCondition()),
      test: this.skipSymbol("if") ? this.parseExpression() : undefined,
      recursive: this.skipSymbol("recursive"),
      tag: this.openBlock(),
      body: this.parseBody(["else", "endfor"]),
      otherwise: this.parseElse("endfor"),
      identity: loopIdentity(this.text.slice(start, this.peekToken().start), this.syntax),
    };
    this.openLoops--;
    return loop;
  }

  private parseTarget(allowFields = false): Target {
    const first = this.parseOneTarget(allowFields);
    if (!this.atOperator(",")) return first;
    const items = [first];
    while (this.skipOperator(",") && !this.atTupleEnd() && !this.atSymbol("in")) {
      items.push(this.parseOneTarget(allowFields));
    }
    return { type: "tuple", items };
  }

  private parseOneTarget(allowFields: boolean): Target {
    if (this.skipOperator("(")) {
      const inner = this.nested(() => this.parseTarget());
      this.expectOperator(")");
      return inner;
    }
    const name = this.parseAssignableName();
    return allowFields && this.skipOperator(".")
      ? { type: "field", name, field: this.expectName() }
      : { type: "name", name };
  }

  private parseAssignableName(): string {
    const name = this.expectName();
    if (name === "loop" && this.openLoops > 0) this.refuse("cannot assign to `loop` inside a loop");
    return CONSTANTS.has(name) ? this.refuse(`cannot assign to ${name}`) : name;
  }

  private parseFilters(filters: Application[] = []): Application[] {
    while (this.skipOperator("|")) filters.push(this.parseApplication());
    return filters;
  }

  private parseSet(): Statement {
    const target = this.parseTarget(true);
    if (this.skipOperator("=")) return { type: "set", target, value: this.parseTuple(), tag: this.closeTag() };
    if (this.atOperator("["))
      this.refuse("`set` cannot assign to an item", "write {% set _ = d.update({key: value}) %}");
    return { type: "capture", target, filters: this.parseFilters(), ...this.parseEnclosed("endset") };
  }

  /** Items with commas between them, up to the end of the tag. */
  private parseToTagEnd<Item>(parseItem: () => Item): Item[] {
    const items: Item[] = [];
    while (this.peekToken().type !== "block-end") {
      if (items.length > 0) this.expectOperator(",");
      items.push(parseItem());
    }
    return items;
  }

  private parseWith(): Statement {
    const bindings = this.parseToTagEnd((): [Target, Expression] => {
      const target = this.parseTarget();
      this.expectOperator("=");
      return [target, this.parseExpression()];
    });
    return { type: "with", bindings, ...this.parseEnclosed("endwith") };
  }

  private parsePrint(): Statement[] {
    const values = this.parseToTagEnd(() => this.parseExpression());
    const tag = this.closeTag();
    return values.map((value) => ({ type: "print", value, tag }));
  }

  private parseParameters(): Parameter[] {
    const parameters: Parameter[] = [];
    this.expectOperator("(");
    while (!this.skipOperator(")")) {
      if (parameters.length > 0) this.expectOperator(",");
      const name = this.parseAssignableName();
      const fallback = this.skipOperator("=") ? this.parseExpression() : undefined;
      if (!fallback && parameters.at(-1)?.fallback) this.refuse(`'${name}' needs a default, as the one before has`);
      if (parameters.some((other) => other.name === name)) this.refuse(`the parameter '${name}' is named twice`);
      parameters.push({ name, fallback });
    }
    return parameters;
  }

  private parseMacro(): Statement {
    const [name, parameters] = [this.parseAssignableName(), this.parseParameters()];
    const { tag, body } = this.parseEnclosed("endmacro");
    return { type: "macro", tag, macro: { name, parameters, body } };
  }

  private parseCall(): Statement {
    const parameters = this.atOperator("(") ? this.parseParameters() : [];
    const call = this.parseExpression();
    if (call.type !== "call") this.refuse("`call` needs a call of a macro");
    const { tag, body } = this.parseEnclosed("endcall");
    return { type: "callBlock", tag, call, macro: { name: "caller", parameters, body } };
  }

  private parseBlock(): Statement {
    const name = this.expectName();
    if (this.blockNames.has(name)) this.refuse(`the block '${name}' is defined twice`);
    this.blockNames.add(name);
    const [scoped, required, tag] = [this.skipSymbol("scoped"), this.skipSymbol("required"), this.openBlock()];
    const body = this.parseBody(["endblock"]);
    if (required && body.some((node) => node.type !== "text" || node.text.trim() !== "")) {
      this.refuse("a required block may hold only comments and white space");
    }
    this.nextToken();
    this.skipSymbol(name);
    this.closeTag();
    return { type: "block", tag, name, scoped, required, body };
  }

  private skipWords(first: string, second: string): boolean {
    if (!this.atSymbol(first) || !isToken(this.peekSecond(), "symbol", second)) return false;
    return this.skipSymbol(first) && this.skipSymbol(second);
  }

  /** `with context` or `without context`, if either is there. */
  private parseContext(): boolean | undefined {
    if (this.skipWords("with", "context")) return true;
    return this.skipWords("without", "context") ? false : undefined;
  }

  private parseInclude(): Statement {
    const [template, optional] = [this.parseExpression(), this.skipWords("ignore", "missing")];
    return { type: "include", template, optional, withContext: this.parseContext() ?? true, tag: this.closeTag() };
  }

  private parseImport(): Statement {
    const template = this.parseExpression();
    this.expectSymbol("as");
    const as = this.parseAssignableName();
    return { type: "import", template, as, withContext: this.parseContext() ?? false, tag: this.closeTag() };
  }

  private parseFrom(): Statement {
    const template = this.parseExpression();
    this.expectSymbol("import");
    const names: { name: string; as: string }[] = [];
    let withContext = this.parseContext();
    while (withContext === undefined) {
      const name = this.parseAssignableName();
      if (name.startsWith("_")) this.refuse("a name that starts with _ cannot be imported");
      names.push({ name, as: this.skipSymbol("as") ? this.parseAssignableName() : name });
      const more = this.skipOperator(",");
      withContext = this.parseContext() ?? (more ? undefined : false);
    }
    return { type: "from", template, names, withContext, tag: this.closeTag() };
  }
}
