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
  constructor(
    readonly entry: Entry,
    readonly use: Use,
  ) {}
}

export function logRead(entry: Entry, use: Use): void {
  trace.log?.push(new LoggedRead(entry, use));
}

export function variableReads(log: readonly object[]): VariableRead[] {
  const keyOf = (host: string | undefined, path: Path): string => JSON.stringify([host, path]);
  const reads = log
    .filter((each) => each instanceof LoggedRead)
    .map(({ entry, use }) => ({ entry, use, host: entry.variables.peer, path: entry.path() }));
  const passed = new Set(reads.flatMap(({ host, path }) => path.map((_, depth) => keyOf(host, path.slice(0, depth)))));
  const found = new Map<string, VariableRead>();
  for (const { entry, use, host, path } of reads) {
    const key = keyOf(host, path);
    if (found.has(key) || (use === "step" && passed.has(key))) continue;
    const defined = use !== "missing";
    found.set(key, { path, host, at: defined ? entry.keyOrigin() : undefined, defined });
  }
  return [...found.values()];
}

export function outputReads(traced: readonly TracedSpan[]): OutputRead[] {
  return traced
    .map(({ span, reads }) => ({ span, reads: variableReads(reads) }))
    .filter(({ reads }) => reads.length > 0)
    .sort((a, b) => a.span[0] - b.span[0] || b.span[1] - a.span[1]);
}
