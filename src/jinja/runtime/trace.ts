import type { Span } from "../../core/secret.ts";
import { Deferred } from "../values/cell.ts";
import type { Value } from "../values/value.ts";

/** What a part of the output read. The entries are whatever the variables' owner logged. */
export interface TracedSpan {
  readonly span: Span;
  readonly reads: readonly object[];
}

/** Logged for a text that a template made, so that printing it as it is keeps each part's own reads. */
export class TracedText {
  constructor(
    readonly text: string,
    readonly spans: readonly TracedSpan[],
  ) {}
}

/** Everything that the render under way has read, in order. There is a log only if a trace was asked for. */
export const trace = { log: undefined as object[] | undefined };

const NOTHING: readonly object[] = [];

export const traceMark = (): number => trace.log?.length ?? 0;
export const readsSince = (mark: number): readonly object[] =>
  trace.log ? [...new Set(trace.log.slice(mark))] : NOTHING;

export function replay(reads: readonly object[]): void {
  if (trace.log) for (const read of reads) trace.log.push(read);
}

/** A cell that is worked out once. Each later use logs the same reads again. */
export class Once extends Deferred {
  private value: Value | undefined = undefined;
  private reads = NOTHING;

  constructor(private readonly compute: () => Value) {
    super();
  }

  peek(): Value {
    if (this.value !== undefined) {
      replay(this.reads);
      return this.value;
    }
    const mark = traceMark();
    const value = this.compute();
    this.value = value;
    if (trace.log) this.reads = readsSince(mark);
    return value;
  }

  held(): Iterable<unknown> {
    return [this.value];
  }
}

/** A value to be stored in a local variable, with what was read since `mark` to make it. */
export function remember(value: Value, mark: number): Value | Once {
  if (!trace.log) return value;
  const reads = readsSince(mark);
  return new Once(() => {
    replay(reads);
    return value;
  });
}
