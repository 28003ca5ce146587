import { readString, tryReadConstant } from "./constants.ts";
import { decode, encode } from "./go/bytes.ts";
import { type Token, tokenize } from "./lexer.ts";
import { LIMITS } from "./limits.ts";
import {
  type Command,
  type Control,
  type Node,
  type Operand,
  type Pipeline,
  type Template,
  TemplateError,
  type Term,
} from "./syntax.ts";

/** Throws if no function has this name. */
export type FunctionCheck = (name: string, offset: number) => void;

export function parseTemplate(source: string, checkFunction: FunctionCheck): Template {
  return new Parser(source, checkFunction).template();
}

/** A definition like this does not replace another. */
export const isBlank = (body: readonly Node[]): boolean =>
  body.every((node) => node.kind === "text" && node.bytes.trim() === "");

const KEYWORDS = new Set(["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"]);

class Parser {
  private readonly tokens: readonly Token[];
  private readonly end: Token;
  private readonly definitions = new Map<string, readonly Node[]>();
  private position = 0;
  private variables = ["$"];
  private loops = 0;
  private depth = 0;

  constructor(
    source: string,
    private readonly checkFunction: FunctionCheck,
  ) {
    this.tokens = tokenize(source);
    this.end = { kind: "end", text: "the end of the template", offset: source.length };
  }

  template(): Template {
    const { body, stop } = this.list();
    if (stop !== this.end) throw new TemplateError(`this ${stop.text} has no if, range or with`, stop.offset);
    return { body, definitions: this.definitions };
  }

  /** The next token that is not a space. */
  private peek(): Token {
    while (this.tokens[this.position]?.kind === "space") this.position++;
    return this.tokens[this.position] ?? this.end;
  }

  private next(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  private accept(text: string): boolean {
    const found = this.peek().text === text;
    if (found) this.position++;
    return found;
  }

  private expect(text: string): void {
    if (!this.accept(text)) throw unexpected(this.peek(), text);
  }

  private nested<T>(token: Token, parse: () => T): T {
    if (++this.depth > LIMITS.depth)
      throw new TemplateError(`nested more than ${LIMITS.depth} levels deep`, token.offset);
    const result = parse();
    this.depth--;
    return result;
  }

  /** Nodes up to an `else`, an `end` or the end of the text, which is given as `stop`. */
  private list(): { body: Node[]; stop: Token } {
    const body: Node[] = [];
    for (let token = this.next(); token !== this.end; token = this.next()) {
      const first = this.peek();
      if (token.kind === "text") body.push({ kind: "text", bytes: encode(token.text) });
      else if (this.accept("end") || this.accept("else")) return { body, stop: first };
      else if (this.depth === 0 && this.accept("define")) this.define(first);
      else body.push(this.action(first));
    }
    return { body, stop: this.end };
  }

  private listToEnd(opener: Token): Node[] {
    const { body, stop } = this.list();
    this.finish(opener, stop);
    return body;
  }

  private finish(opener: Token, stop: Token): void {
    if (stop === this.end) throw new TemplateError(`this ${opener.text} has no [[ end ]]`, opener.offset);
    if (stop.text !== "end") throw unexpected(stop, "end");
    this.expect("]]");
  }

  private action(first: Token): Node {
    const word = first.text;
    if (!KEYWORDS.has(word)) return { kind: "action", pipeline: this.pipeline("]]") };
    this.next();
    if (word === "if" || word === "with" || word === "range")
      return this.nested(first, () => this.control(word, first));
    if (word === "break" || word === "continue") {
      if (this.loops === 0) throw new TemplateError(`${word} outside a range`, first.offset);
      this.expect("]]");
      return { kind: word };
    }
    if (word === "define") throw new TemplateError("define must be at the top level", first.offset);
    const name = this.name();
    const pipeline = word === "template" && this.accept("]]") ? undefined : this.pipeline("]]");
    if (word === "block") this.definition(name, first);
    return { kind: "template", name, offset: first.offset, pipeline };
  }

  private control(kind: Control["kind"], opener: Token): Control {
    const [declared, loops] = [this.variables.length, this.loops];
    const pipeline = this.pipeline("]]", kind === "range" ? 2 : 1);
    if (kind === "range") this.loops++;
    const { body, stop } = this.list();
    this.loops = loops;
    let otherwise: Node[] = [];
    if (stop.text !== "else") this.finish(opener, stop);
    else if (kind !== "range" && this.peek().text === kind) otherwise = [this.action(this.peek())];
    else {
      this.expect("]]");
      otherwise = this.listToEnd(opener);
    }
    this.variables.length = declared;
    return { kind, pipeline, body, otherwise };
  }

  private name(): string {
    const token = this.next();
    if (token.kind !== "string") throw unexpected(token, "a template's name in quotes");
    return readString(token);
  }

  private define(opener: Token): void {
    const name = this.name();
    this.expect("]]");
    this.definition(name, opener);
  }

  private definition(name: string, opener: Token): void {
    const outer = [this.variables, this.loops] as const;
    [this.variables, this.loops] = [["$"], 0];
    const body = this.nested(opener, () => this.listToEnd(opener));
    [this.variables, this.loops] = outer;
    if (isBlank(this.definitions.get(name) ?? [])) this.definitions.set(name, body);
    else if (!isBlank(body)) throw new TemplateError(`the template "${decode(name)}" is defined twice`, opener.offset);
  }

  private pipeline(closer: string, mostVariables = 1): Pipeline {
    const { offset } = this.peek();
    const { variables, assigns } = this.declaration(mostVariables);
    this.variables.push(...variables);
    const commands = [this.command()];
    while (this.accept("|") && this.peek().text !== closer) {
      const command = this.command();
      const [{ kind, fields, offset }] = command;
      if (kind === "constant" || (kind === "dot" && fields.length === 0)) {
        throw new TemplateError("only a function can follow |", offset);
      }
      commands.push(command);
    }
    this.expect(closer);
    return { offset, variables, assigns, commands };
  }

  private declaration(most: number): Pick<Pipeline, "variables" | "assigns"> {
    const start = this.position;
    const variables: string[] = [];
    while (variables.length < most && this.peek().kind === "variable") {
      variables.push(this.next().text);
      if (this.accept(":=")) return { variables, assigns: false };
      if (this.accept("=")) return { variables, assigns: true };
      if (!this.accept(",")) break;
    }
    this.position = start;
    return { variables: [], assigns: false };
  }

  private command(): Command {
    const command: [Operand, ...Operand[]] = [this.operand()];
    while (this.tokens[this.position]?.kind === "space" && !["|", ")", "]]"].includes(this.peek().text)) {
      command.push(this.operand());
    }
    return command;
  }

  private operand(): Operand {
    const token = this.next();
    const term = this.term(token);
    const fields = token.kind === "field" && token.text !== "." ? [token.text] : [];
    const takesFields = term.kind !== "constant" && token.text !== ".";
    for (
      let next = this.tokens[this.position];
      takesFields && next?.kind === "field";
      next = this.tokens[++this.position]
    ) {
      if (next.text === ".") throw unexpected(next, "a field's name");
      fields.push(next.text);
    }
    return { ...term, offset: token.offset, fields: fields.map((field) => encode(field.slice(1))) };
  }

  private term(token: Token): Term {
    const { kind, text, offset } = token;
    const value = tryReadConstant(token);
    if (value !== undefined) return { kind: "constant", value };
    if (kind === "field") return { kind: "dot" };
    if (text === "(") return { kind: "group", pipeline: this.nested(token, () => this.pipeline(")")) };
    if (kind === "variable") {
      if (!this.variables.includes(text)) throw new TemplateError(`undefined variable ${text}`, offset);
      return { kind, name: text };
    }
    if (kind !== "name" || KEYWORDS.has(text)) throw unexpected(token, "a value");
    this.checkFunction(text, offset);
    return { kind: "function", name: text };
  }
}

function unexpected({ text, offset }: Token, wanted: string): TemplateError {
  return new TemplateError(`expected ${wanted}, found ${text}`, offset);
}
