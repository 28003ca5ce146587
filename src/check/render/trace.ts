import type { Rendered, Scope, VariableRead } from "../../ansible/scope.ts";
import type { Origin } from "../../core/errors.ts";
import { displayPath, readText } from "../../core/files.ts";
import type { OpenServices } from "../../specs/build/open.ts";
import { type Renderer, tryText } from "../../specs/build/reader.ts";
import { SpanCursor } from "./lines.ts";

/** A template that was rendered: a file, or a text in a spec. */
export interface Template {
  readonly name: string;
  readonly text: string;
  readonly at: Origin;
}

/** What went into one service on one host. */
export class Trace {
  /** The reads behind each line that a template gave. */
  private readonly lines = new Map<string, Set<VariableRead>>();
  /** The reads behind each field's value. */
  private readonly values: { readonly pieces: readonly string[]; readonly reads: readonly VariableRead[] }[] = [];
  /** One object for each place that was read, so that a loop's passes add nothing. */
  private readonly places = new Map<string, VariableRead>();
  readonly templates: Template[] = [];

  readsBehind(line: string): VariableRead[] {
    const text = line.replace(/\n$/, "");
    const known = this.lines.get(text);
    if (known) return [...known];
    const inLine = this.values.filter((value) => value.pieces.some((piece) => text.includes(piece)));
    return inLine.flatMap(({ reads }) => reads);
  }

  get allReads(): VariableRead[] {
    return [
      ...new Set([
        ...[...this.lines.values()].flatMap((reads) => [...reads]),
        ...this.values.flatMap(({ reads }) => reads),
      ]),
    ];
  }

  /** A renderer that records here what `scope` reads. */
  around(scope: Scope, root: string): Renderer {
    return {
      evaluate: (data, options) => scope.evaluate(data, options),
      read: (path) => {
        const found = scope.read(path, { trace: true });
        const pieces = (found && tryText(found))?.text.split("\n").filter(Boolean) ?? [];
        if (found) this.values.push({ pieces, reads: found.reads ?? [] });
        return found;
      },
      renderText: (text, options) => this.record(scope.renderText(text, { ...options, trace: true })),
      renderFile: (path, options) => {
        const name = displayPath(root, path);
        this.templates.push({ name, text: readText(path), at: { file: name, line: 1 } });
        return this.record(scope.renderFile(path, { ...options, trace: true }));
      },
    };
  }

  private first(read: VariableRead): VariableRead {
    const key = JSON.stringify([read.host, read.path, read.defined]);
    if (!this.places.has(key)) this.places.set(key, read);
    return this.places.get(key) ?? read;
  }

  private record({ text, secrets, reads = [] }: Rendered): Rendered {
    const cursor = new SpanCursor(reads, ({ span }) => span);
    let start = 0;
    for (const line of text.split("\n")) {
      const end = start + line.length;
      const touching = cursor.near(start, end).filter(({ span: [from, to] }) => to > start || from === start);
      const behind = this.lines.get(line) ?? new Set();
      for (const read of touching.flatMap((each) => each.reads)) behind.add(this.first(read));
      this.lines.set(line, behind);
      start = end + 1;
    }
    return { text, secrets };
  }
}

/** Renders a service once more for one host, noting what it reads. */
export function traceHost(services: OpenServices, name: string, host: string): Trace {
  const trace = new Trace();
  const rendererOf = (each: string, scope: Scope): Renderer =>
    each === host ? trace.around(scope, services.catalog.root) : scope;
  try {
    services.build(name, { only: host, rendererOf });
  } catch {
    // Only Ansible can render it. Its changes are then shown without a cause.
  }
  return trace;
}
