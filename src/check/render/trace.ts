import type { Rendered, Scope, VariableRead } from "../../ansible/scope.ts";
import type { Origin } from "../../core/errors.ts";
import { displayPath, readText } from "../../core/files.ts";
import type { OpenServices } from "../../specs/open.ts";
import { type Renderer, tryText } from "../../specs/reader.ts";

/** A template that was rendered: a file, or a text in a spec. */
export interface Template {
  readonly name: string;
  readonly text: string;
  readonly at: Origin;
}

/** What went into one service on one host. */
export class Trace {
  /** The reads behind each line that a template gave. */
  private readonly lines = new Map<string, VariableRead[]>();
  /** The reads behind each field's value. */
  private readonly values: { readonly text: string; readonly reads: readonly VariableRead[] }[] = [];
  readonly templates: Template[] = [];

  readsBehind(line: string): VariableRead[] {
    const text = line.replace(/\n$/, "");
    const inLine = this.values.filter((value) =>
      value.text.split("\n").some((piece) => piece !== "" && text.includes(piece)),
    );
    return this.lines.get(text) ?? inLine.flatMap(({ reads }) => reads);
  }

  get allReads(): VariableRead[] {
    return [...new Set([...[...this.lines.values()].flat(), ...this.values.flatMap(({ reads }) => reads)])];
  }

  /** A renderer that records here what `scope` reads. */
  around(scope: Scope, root: string): Renderer {
    return {
      evaluate: (data, options) => scope.evaluate(data, options),
      read: (path) => {
        const found = scope.read(path, { trace: true });
        if (found) this.values.push({ text: tryText(found)?.text ?? "", reads: found.reads ?? [] });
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

  private record({ text, secrets, reads = [] }: Rendered): Rendered {
    let start = 0;
    for (const line of text.split("\n")) {
      const end = start + line.length;
      const touching = reads.filter(({ span: [from, to] }) => from <= end && (to > start || from === start));
      this.lines.set(line, [...(this.lines.get(line) ?? []), ...touching.flatMap((each) => each.reads)]);
      start = end + 1;
    }
    return { text, secrets };
  }
}

/** Renders a service once more for one host, noting what it reads. */
export function traceHost(services: OpenServices, name: string, host: string): Trace {
  const { estate } = services;
  const spec = estate.specs.find((each) => each.name === name);
  const trace = new Trace();
  const rendererOf = (each: string): Renderer => {
    const scope = estate.scopeOf(spec, each);
    return each === host ? trace.around(scope, estate.root) : scope;
  };
  try {
    services.build(name, { only: host, rendererOf });
  } catch {
    // Only Ansible can render it. Its changes are then shown without a cause.
  }
  return trace;
}
