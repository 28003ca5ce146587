import { fail } from "../errors.ts";
import { type Execute, type Frame, TemplateContext } from "../runtime/frame.ts";
import { importModule, runBlock, runTemplate } from "../runtime/modules.ts";
import type { Output } from "../runtime/output.ts";
import { inSecretBranch } from "../runtime/secrecy.ts";
import { located, type Source } from "../runtime/source.ts";
import { readsSince, traceMark } from "../runtime/trace.ts";
import type { Expression, StatementOf, Tag } from "../syntax/tree.ts";
import { iterate } from "../values/access.ts";
import { Sealed } from "../values/cell.ts";
import { str } from "../values/print.ts";
import { taint } from "../values/taint.ts";
import { isMissing, type PyObject, Undefined, type Value } from "../values/value.ts";
import { compileTarget } from "./assignment.ts";
import { compileOpened } from "./expressions.ts";
import { Layout } from "./layout.ts";
import { compileBody } from "./statements.ts";
import { inCapture, type Position } from "./unit.ts";

function findTemplate(frame: Frame, named: Value, optional: boolean): Source | undefined {
  const options = typeof named === "string" ? [named] : iterate(named ?? []).filter((name) => !isMissing(name));
  const names = options.map(str);
  for (const name of names) {
    const source = frame.context.environment.load(name, frame.source);
    if (source) return source;
  }
  if (optional) return undefined;
  return fail(
    `cannot find the template ${names.map((name) => `'${name}'`).join(" or ")}`,
    "names start from the folder of the first template, the project's root, or templates/ in either",
  );
}

type Use = (source: Source, frame: Frame, output: Output, secret: boolean) => void;

/** Finds the template that a tag names and uses it. If a secret chose it, all that it prints is secret. */
function withTemplate(node: { template: Expression; tag: Tag; optional?: boolean }, at: Position, use: Use): Execute {
  const name = compileOpened(node.template, at);
  return (frame, output) => {
    const [from, mark] = [output.position, traceMark()];
    taint.raised = false;
    try {
      const source = findTemplate(frame, name(frame), node.optional ?? false);
      const [secret, reads] = [taint.raised || source?.place.secret === true, readsSince(mark)];
      if (source && secret) inSecretBranch(() => use(source, frame, output, true));
      else if (source) use(source, frame, output, false);
      if (secret) output.markSecret(from);
      output.markReads(from, reads);
    } catch (error) {
      throw located(error, frame.source, node.tag);
    }
  };
}

function contextFor(frame: Frame, withContext: boolean): TemplateContext {
  return withContext ? frame.context.derive(frame) : new TemplateContext(frame.context.environment, false);
}

export function compileInclude(node: StatementOf<"include">, at: Position): Execute {
  return withTemplate(node, at, (source, frame, output) =>
    runTemplate(source, contextFor(frame, node.withContext), output),
  );
}

function importOnce(source: Source, frame: Frame): PyObject {
  const { environment } = frame.context;
  const module = environment.modules?.get(source.template) ?? importModule(source, contextFor(frame, false));
  environment.modules ??= new Map();
  environment.modules.set(source.template, module);
  return module;
}

export function compileImport(node: StatementOf<"import" | "from">, at: Position): Execute {
  const wanted = node.type === "import" ? [{ name: undefined, as: node.as }] : node.names;
  const targets = wanted.map(({ name, as }) => ({ name, assign: compileTarget({ type: "name", name: as }, at) }));
  return withTemplate(node, at, (source, frame, _, secret) => {
    const module = node.withContext ? importModule(source, contextFor(frame, true)) : importOnce(source, frame);
    frame.context.imported = new Set([...(frame.context.imported ?? []), ...wanted.map(({ as }) => as)]);
    for (const { name, assign } of targets) {
      const found = name === undefined ? module : module.attribute?.(name);
      const value = found === undefined ? new Undefined(`the imported template does not define '${name}'`) : found;
      assign(frame, secret ? Sealed.of(value) : value);
    }
  });
}

export function compileExtends(node: StatementOf<"extends">, at: Position): Execute {
  return withTemplate(node, at, (source, { context }, _, secret) => {
    if (!at.topLevel) fail("`extends` must stand at a template's top level");
    if (context.parent) fail("a template can extend only one other");
    context.parent = secret ? { ...source, place: { origin: () => source.place.origin(), secret } } : source;
  });
}

export function compileBlock({ name, body, scoped, required, tag }: StatementOf<"block">, at: Position): Execute {
  const layout = new Layout();
  layout.store("self");
  layout.store("super");
  layout.scan(body);
  at.unit.blocks.set(name, { layout, required, execute: compileBody(body, inCapture(at, layout)) });
  return (frame, output) => {
    const context = scoped
      ? Object.assign(frame.context.derive(frame), { blocks: frame.context.blocks })
      : frame.context;
    try {
      if (required && context.blocks?.get(name)?.length === 1) fail(`the required block '${name}' was not given`);
      runBlock(context, name, 0, output);
    } catch (error) {
      throw located(error, frame.source, tag);
    }
  };
}
