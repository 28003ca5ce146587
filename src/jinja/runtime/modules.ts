import { descend } from "../limits.ts";
import { peek } from "../values/cell.ts";
import { str } from "../values/print.ts";
import { PyFunction, PyObject, Undefined, type Value } from "../values/value.ts";
import type { Environment } from "./environment.ts";
import { Frame, type TemplateContext } from "./frame.ts";
import { capture } from "./macro.ts";
import { Output } from "./output.ts";
import { inSecretBranch } from "./secrecy.ts";
import { located, type Source } from "./source.ts";

function requireBuiltins(source: Source, environment: Environment): void {
  for (const { kind, name, tag } of source.template.required) {
    try {
      environment.find(kind, name);
    } catch (error) {
      throw located(error, source, tag);
    }
  }
  source.template.suitedBy = environment.library;
}

function addBlocks(source: Source, context: TemplateContext): void {
  context.blocks ??= new Map();
  context.seesOnlyVariables = false;
  for (const [name, block] of source.template.blocks) {
    context.blocks.set(name, [...(context.blocks.get(name) ?? []), { block, source }]);
  }
}

/** Runs a template, and then the one that it extends. */
export function runTemplate(source: Source, context: TemplateContext, output: Output): void {
  const { template, place } = source;
  if (template.suitedBy !== context.environment.library) requireBuiltins(source, context.environment);
  if (template.blocks.size > 0) addBlocks(source, context);
  const frame = new Frame(template.layout, context, source);
  if (template.selfSlot !== undefined) frame.slots[template.selfSlot] = new Blocks(context);
  const run = (): void => runTopLevel(frame, output);
  const from = output.position;
  descend(place.secret ? () => inSecretBranch(run) : run);
  if (place.secret) output.markSecret(from);
}

function runTopLevel(frame: Frame, output: Output): void {
  const { context, source } = frame;
  source.template.execute(frame, output);
  const { parent } = context;
  if (!parent) return;
  context.parent = undefined;
  context.seesOnlyVariables = false;
  runTemplate(parent, context, output);
}

/** `level` counts definitions from the most derived one. */
export function runBlock(context: TemplateContext, name: string, level: number, output: Output): void {
  const definition = context.blocks?.get(name)?.[level];
  if (!definition) return;
  const frame = new Frame(definition.block.layout, context, definition.source);
  frame.slots.push(
    new Blocks(context),
    blockFunction(context, name, level + 1) ?? new Undefined(`there is no parent block called '${name}'`),
  );
  descend(() => definition.block.execute(frame, output));
}

class BlockFunction extends PyFunction {
  constructor(
    private readonly context: TemplateContext,
    name: string,
    private readonly level: number,
  ) {
    super(name, () => capture(context.environment.release, (output) => runBlock(context, name, level, output)));
  }

  override attribute(name: string): Value | undefined {
    return name === "super" ? blockFunction(this.context, this.name, this.level + 1) : undefined;
  }
}

function blockFunction(context: TemplateContext, name: string, level: number): Value | undefined {
  return context.blocks?.get(name)?.[level] && new BlockFunction(context, name, level);
}

/** The variable `self`. */
class Blocks extends PyObject {
  readonly typeName = "TemplateReference";

  constructor(private readonly context: TemplateContext) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return blockFunction(this.context, name, 0);
  }
}

class Module extends PyObject {
  readonly typeName = "TemplateModule";

  constructor(
    private readonly context: TemplateContext,
    private readonly output: Output,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    const cell =
      name.startsWith("_") || this.context.imported?.has(name) ? undefined : this.context.assigned?.get(name);
    return cell === undefined ? undefined : peek(cell);
  }
  override str(): string {
    return str(this.output.text());
  }
  override held(): Iterable<unknown> {
    return this.context.assigned?.values() ?? [];
  }
}

export function importModule(source: Source, context: TemplateContext): Module {
  const output = new Output(context.environment.release);
  runTemplate(source, context, output);
  return new Module(context, output);
}
