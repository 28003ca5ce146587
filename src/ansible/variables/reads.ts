import type { Origin } from "../../core/errors.ts";
import type { Path, Span } from "../../core/secret.ts";
import { type TracedSpan, trace } from "../../jinja/runtime/trace.ts";
import type { Entry } from "./entry.ts";

/** A variable, or a part of one, that a template read. */
export interface VariableRead {
  /** As deep as the expression went. It ends at a map or a list only where that was used as a whole. */
  readonly path: Path;
  /** Set when it was read through `hostvars`. */
  readonly host?: string;
  /** Where its key is written. */
  readonly at?: Origin;
  readonly defined: boolean;
}

/** What a part of the output read, the variables behind those variables included. Spans may nest. */
export interface OutputRead {
  readonly span: Span;
  readonly reads: readonly VariableRead[];
}

/** `step` may be only on the way to something deeper; `whole` used all of a map's keys. */
type Use = "step" | "whole" | "missing";

class LoggedRead {
  private described: VariableRead | undefined = undefined;

  constructor(
    private readonly entry: Entry,
    readonly use: Use,
  ) {}

  /** Made once, as each span around the read asks for it again. */
  get read(): VariableRead {
    const { entry } = this;
    const defined = this.use !== "missing";
    this.described ??= {
      path: entry.path(),
      host: entry.variables.peer,
      at: defined ? entry.keyOrigin() : undefined,
      defined,
    };
    return this.described;
  }
}

export function logRead(entry: Entry, use: Use): void {
  trace.log?.push(new LoggedRead(entry, use));
}

/** The places that were read, by host and then by each step of a path. */
type Tree = Map<Path[number] | undefined, Tree>;

function stepInto(tree: Tree, step: Path[number] | undefined): Tree {
  let branch = tree.get(step);
  if (!branch) {
    branch = new Map();
    tree.set(step, branch);
  }
  return branch;
}

export function variableReads(log: readonly object[]): VariableRead[] {
  const tree: Tree = new Map();
  const reads = log
    .filter((each) => each instanceof LoggedRead)
    .map(({ read, use }) => ({ read, use, place: read.path.reduce(stepInto, stepInto(tree, read.host)) }));
  const found = new Map<Tree, VariableRead>();
  for (const { read, use, place } of reads) {
    const isPassed = use === "step" && place.size > 0;
    if (!isPassed && !found.has(place)) found.set(place, read);
  }
  return [...found.values()];
}

export function outputReads(traced: readonly TracedSpan[]): OutputRead[] {
  return traced
    .map(({ span, reads }) => ({ span, reads: variableReads(reads) }))
    .filter(({ reads }) => reads.length > 0)
    .sort((a, b) => a.span[0] - b.span[0] || b.span[1] - a.span[1]);
}
