import type { Span } from "../core/secret.ts";
import { evaluate, findVariable, type Scope } from "./evaluate.ts";
import { decode } from "./go/bytes.ts";
import { show } from "./go/format.ts";
import {
  GoInteger,
  integerOf,
  isTrue,
  type Members,
  sortedEntries,
  tryListOf,
  typeOf,
  type Value,
} from "./go/values.ts";
import { checkLimit, LimitError } from "./limits.ts";
import { type FunctionCheck, isBlank, parseTemplate } from "./parser.ts";
import { type Control, type Node, type Pipeline, TemplateError } from "./syntax.ts";
import { ENVIRONMENT, PLAIN, SECRET, type Taint } from "./taint.ts";

type Jump = "break" | "continue" | undefined;

export interface Output {
  bytes: string;
  /** What each action that used a secret printed. */
  readonly secrets: Span[];
  /** What each other action that used the environment printed. */
  readonly environment: Span[];
}

interface Frame extends Scope {
  readonly output: Output;
}

/** One rendering: the templates that it has defined, and the work that it has done. */
export class Execution {
  private readonly templates = new Map<string, readonly Node[]>();
  private steps = 0;
  private depth = 0;

  constructor(
    private readonly functions: () => Members,
    private readonly checkFunction: FunctionCheck,
    readonly taint: Taint,
  ) {}

  /** Parses `source` as the template `name`, and adds what it defines. */
  define(name: string, source: string): readonly Node[] {
    const { body, definitions } = parseTemplate(source, this.checkFunction);
    for (const [key, nodes] of [...definitions, [name, body] as const]) {
      if (!isBlank(nodes) || !this.templates.has(key)) this.templates.set(key, nodes);
    }
    return body;
  }

  find(name: string, offset = 0): readonly Node[] {
    const body = this.templates.get(name);
    if (body) return body;
    throw new TemplateError(`no template is named "${decode(name)}"`, offset, {
      discreet: "no template has this name",
    });
  }

  /** Runs a template for a function, whose result is secret if a part of it is. */
  async run(body: readonly Node[], dot: Value): Promise<string> {
    const { level } = this.taint;
    const { bytes, secrets, environment } = await this.print(body, dot);
    this.taint.level = level;
    if (environment.length > 0) this.taint.raise(ENVIRONMENT);
    if (secrets.length > 0) this.taint.raise(SECRET);
    return bytes;
  }

  async print(
    body: readonly Node[],
    value: Value,
    output: Output = { bytes: "", secrets: [], environment: [] },
  ): Promise<Output> {
    const { taint, spend } = this;
    const dot = taint.bind(value);
    const variables = [{ name: "$", ...dot }];
    checkLimit("depth", this.depth++);
    // Waiting here unwinds JavaScript's stack, so that recursion reaches the limit before it overflows.
    await null;
    await this.walk(body, { dot, variables, output, functions: this.functions(), taint, spend });
    this.depth--;
    return output;
  }

  private readonly spend = (steps: number): void => {
    this.steps += steps;
    checkLimit("steps", this.steps);
  };

  private async walk(nodes: readonly Node[], frame: Frame): Promise<Jump> {
    for (const node of nodes) {
      if (node.kind === "text") write(frame, node.bytes);
      else if (node.kind === "break" || node.kind === "continue") return node.kind;
      else {
        try {
          const jump = await this.step(node, frame);
          if (jump) return jump;
        } catch (error) {
          if (!(error instanceof LimitError)) throw error;
          const offset = node.kind === "template" ? node.offset : node.pipeline.offset;
          throw new TemplateError(error.message, offset, { discreet: error.message });
        }
      }
    }
    return undefined;
  }

  private async step(node: Exclude<Node, { kind: "text" | "break" | "continue" }>, frame: Frame): Promise<Jump> {
    this.spend(1);
    const declared = frame.variables.length;
    this.taint.level = PLAIN;
    const value = node.pipeline ? await evaluate(node.pipeline, frame) : null;
    if (node.kind === "template")
      return void (await this.print(this.find(node.name, node.offset), value, frame.output));
    if (node.kind === "action") return node.pipeline.variables.length > 0 ? undefined : writeValue(frame, value);
    let jump: Jump;
    if (node.kind === "range") jump = await this.range(node, value, frame);
    else if (!isTrue(value)) jump = await this.walk(node.otherwise, frame);
    else jump = await this.walk(node.body, node.kind === "with" ? { ...frame, dot: this.taint.bind(value) } : frame);
    frame.variables.length = declared;
    return jump;
  }

  private async range({ pipeline, body, otherwise }: Control, collection: Value, frame: Frame): Promise<Jump> {
    const declared = frame.variables.length;
    const variables = pipeline.variables.map((name) => findVariable(name, frame, pipeline.offset));
    const [forItem, forKey] = variables.reverse();
    const { level } = this.taint;
    let empty = true;
    for (const [key, item] of entriesOf(collection, pipeline)) {
      empty = false;
      this.spend(1);
      this.taint.level = level;
      this.taint.noteEntry(collection, key);
      const dot = this.taint.bind(item);
      // As in a sops file, the keys of a secret map are names.
      if (forKey) Object.assign(forKey, { value: key, level: PLAIN });
      if (forItem) Object.assign(forItem, dot);
      const jump = await this.walk(body, { ...frame, dot });
      frame.variables.length = declared;
      if (jump === "break") break;
    }
    const jump = empty ? await this.walk(otherwise, frame) : undefined;
    // As in Go, a break in the else branch ends this range, and a continue goes on with the one around it.
    return jump === "continue" ? jump : undefined;
  }
}

function write({ output }: Frame, bytes: string): undefined {
  output.bytes += bytes;
  checkLimit("bytes", output.bytes.length);
}

function writeValue(frame: Frame, value: Value): undefined {
  const { output, taint } = frame;
  const start = output.bytes.length;
  write(frame, value === null ? "<no value>" : show(value));
  taint.noteWhole(value);
  if (taint.level === PLAIN || output.bytes.length === start) return;
  (taint.level === SECRET ? output.secrets : output.environment).push([start, output.bytes.length]);
}

function* entriesOf(collection: Value, { variables, offset }: Pipeline): Iterable<readonly [Value, Value]> {
  const count = variables.length < 2 ? integerOf(collection) : undefined;
  const list = tryListOf(collection);
  if (collection instanceof Map) yield* sortedEntries(collection);
  else if (list) yield* list.map((item, index) => [BigInt(index), item] as const);
  else if (count !== undefined) {
    for (let index = 0n; index < count; index++) {
      yield [index, collection instanceof GoInteger ? new GoInteger(collection.kind, index) : index];
    }
  } else if (collection !== null) {
    const message = `cannot range over ${typeOf(collection)}${variables.length < 2 ? "" : " with two variables"}`;
    throw new TemplateError(message, offset, { discreet: message });
  }
}
