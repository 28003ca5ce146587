// JMESPath, on the engine's own values: JavaScript's would lose the order of keys, and ints beside floats.
import type { AnsibleVersion } from "../../../jinja/builtin.ts";
import { LIMITS, overLimit } from "../../../jinja/limits.ts";
import { slice } from "../../../jinja/values/access.ts";
import { Dict } from "../../../jinja/values/dict.ts";
import { str } from "../../../jinja/values/print.ts";
import { defined, type Value } from "../../../jinja/values/value.ts";
import { type Argument, callFunction } from "./functions.ts";
import { compareWith, isTrue, project, type Query, tryList } from "./semantics.ts";
import { badQuery, type Token, tokenize } from "./tokens.ts";

const COMPARISON = 5;
const STAR = 20;
/** A token that binds less tightly than this ends a projection. */
const PROJECTION_STOP = 10;
const BINDING = new Map<string, number>([
  ...Object.entries({
    "|": 1,
    "||": 2,
    "&&": 3,
    "[]": 9,
    "*": STAR,
    "[?": 21,
    ".": 40,
    "!": 45,
    "{": 50,
    "[": 55,
    "(": 60,
  }),
  ...["==", "!=", "<", "<=", ">", ">="].map((operator): [string, number] => [operator, COMPARISON]),
]);

const bindingOf = (kind: string): number => BINDING.get(kind) ?? 0;
const current: Query = (value) => value;
const chain =
  (first: Query, second: Query): Query =>
  (value) =>
    second(first(value));

export function compileQuery(text: string, release: AnsibleVersion): Query {
  const parser = new Parser(tokenize(text), text.length, release);
  const query = parser.expression(0);
  parser.expect("end");
  return query;
}

class Parser {
  private position = 0;
  private depth = 0;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly length: number,
    private readonly release: AnsibleVersion,
  ) {}

  private peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? { kind: "end", value: "end", offset: this.length };
  }

  private take(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  private accept(kind: string): Token | undefined {
    return this.peek().kind === kind ? this.take() : undefined;
  }

  expect(kind: string): Token {
    return this.accept(kind) ?? badQuery(`expected ${kind}`, this.peek().offset);
  }

  expression(binding: number): Query {
    if (++this.depth > LIMITS.nesting) overLimit("this query is nested too deeply", LIMITS.nesting);
    let query = this.prefix(this.take());
    while (binding < bindingOf(this.peek().kind)) query = this.infix(query, this.take());
    this.depth--;
    return query;
  }

  private prefix(token: Token): Query {
    switch (token.kind) {
      case "literal":
        return () => token.value;
      case "name":
      case "quoted":
        if (token.kind === "name" && this.accept("(")) return this.call(str(token.value));
        return (value) => (value instanceof Dict ? defined(value.get(token.value) ?? null) : null);
      case "@":
        return current;
      case "*":
        return this.overValues(current, STAR);
      case "!":
        return chain(this.expression(bindingOf("!")), (value) => !isTrue(value));
      case "(": {
        const inner = this.expression(0);
        this.expect(")");
        return inner;
      }
      case "{":
        return this.selectKeys();
      case "[": {
        const [next, after] = [this.peek().kind, this.peek(1).kind];
        const selects = next !== "number" && next !== ":" && !(next === "*" && after === "]");
        return selects ? this.selectList() : this.infix(current, token);
      }
      case "[]":
      case "[?":
        return this.infix(current, token);
      default:
        return badQuery(`unexpected ${token.value}`, token.offset);
    }
  }

  private infix(left: Query, { kind, offset }: Token): Query {
    const binding = bindingOf(kind);
    if (kind === ".") return this.accept("*") ? this.overValues(left, binding) : chain(left, this.afterDot(binding));
    if (kind === "[") return this.bracket(left);
    if (kind === "[]") {
      const flat = chain(left, (value) => tryList(value)?.flatMap((item) => tryList(item) ?? [item]) ?? null);
      return project(flat, this.projected(binding));
    }
    if (kind === "[?") {
      const condition = this.expression(0);
      this.expect("]");
      const kept = chain(left, (value) => tryList(value)?.filter((item) => isTrue(condition(item))) ?? null);
      return project(kept, this.peek().kind === "[]" ? current : this.projected(binding));
    }
    if (binding > COMPARISON) badQuery(`unexpected ${kind}`, offset);
    const right = this.expression(binding);
    if (kind === "|") return chain(left, right);
    if (binding === COMPARISON) return (value) => compareWith(kind, left(value), right(value));
    return (value) => {
      const first = left(value);
      return isTrue(first) === (kind === "||") ? first : right(value);
    };
  }

  private overValues(left: Query, binding: number): Query {
    return project(
      chain(left, (value) => (value instanceof Dict ? value.values() : null)),
      this.projected(binding),
    );
  }

  /** What is applied to each item of a projection. */
  private projected(binding: number): Query {
    const { kind, offset } = this.peek();
    if (bindingOf(kind) < PROJECTION_STOP) return current;
    if (kind === "[" || kind === "[?") return this.expression(binding);
    return this.accept(".") ? this.afterDot(binding) : badQuery(`unexpected ${kind}`, offset);
  }

  private afterDot(binding: number): Query {
    if (this.accept("[")) return this.selectList();
    if (this.accept("{")) return this.selectKeys();
    const { kind, offset } = this.peek();
    return ["name", "quoted", "*"].includes(kind) ? this.expression(binding) : badQuery("expected a name", offset);
  }

  /** `[*]`, `[1]` or `[1:2:3]`. */
  private bracket(left: Query): Query {
    if (this.accept("*")) {
      this.expect("]");
      return project(left, this.projected(STAR));
    }
    const bounds = [this.accept("number")?.value ?? null];
    while (bounds.length < 3 && this.accept(":")) bounds.push(this.accept("number")?.value ?? null);
    const { offset } = this.expect("]");
    const [start = null, stop = null, step = null] = bounds;
    if (bounds.length > 1) {
      const sliced = chain(left, (value) => (tryList(value) ? slice(tryList(value) ?? [], start, stop, step) : null));
      return project(sliced, this.projected(STAR));
    }
    if (start === null) badQuery("expected an index", offset);
    return chain(left, (value) => tryList(value)?.at(Number(start)) ?? null);
  }

  private separated<T>(close: string, read: () => T): T[] {
    const items = [read()];
    while (this.accept(",")) items.push(read());
    this.expect(close);
    return items;
  }

  private selectList(): Query {
    const queries = this.separated("]", () => this.expression(0));
    return (value) => (value === null ? null : queries.map((query) => query(value)));
  }

  private selectKeys(): Query {
    const members = this.separated("}", (): [Value, Query] => {
      const key = this.accept("quoted") ?? this.expect("name");
      this.expect(":");
      return [key.value, this.expression(0)];
    });
    return (value) => (value === null ? null : new Dict(members.map(([key, query]) => [key, query(value)])));
  }

  private call(name: string): Query {
    const argument = (): ((value: Value) => Argument) => {
      const isReference = this.accept("&") !== undefined;
      const query = this.expression(0);
      return isReference ? () => query : query;
    };
    const args = this.accept(")") ? [] : this.separated(")", argument);
    return (value) =>
      callFunction(
        name,
        args.map((each) => each(value)),
        this.release,
      );
  }
}
