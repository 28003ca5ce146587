import type { MarkedText, Span } from "../../core/secret.ts";
import type { AnsibleVersion } from "../builtin.ts";
import { checkTextSize, LIMITS } from "../limits.ts";
import type { Tag } from "../syntax/tree.ts";
import { Sealed, unsealQuietly } from "../values/cell.ts";
import { str } from "../values/print.ts";
import { taint } from "../values/taint.ts";
import { isMissing, type Value } from "../values/value.ts";
import { printed } from "./printed.ts";
import { apartFromCaller, holdsSecret } from "./secrecy.ts";
import { located, type Source } from "./source.ts";
import { readsSince, type TracedSpan, TracedText, trace, traceMark } from "./trace.ts";

/** A printed value that is not text yet. */
interface Pending {
  readonly value: Value;
  readonly secret: boolean;
  readonly source: Source;
  readonly tag: Tag;
}

/** From one part up to another. */
type PartRange = readonly [from: number, to: number];

export interface Printed extends MarkedText {
  readonly traced: readonly TracedSpan[];
}

/** What a template has printed so far. Values stay values until the end, as one that stands alone is the result. */
export class Output {
  private readonly parts: (string | Pending)[] = [];
  private readonly secretParts: PartRange[] = [];
  private readonly tracedParts: { readonly range: PartRange; readonly reads: readonly object[] }[] = [];
  private size = 0;
  /** No part is pending. */
  private isPlain = true;

  /** Without `keepsValues`, each value is printed at once, before a later statement can change it. */
  constructor(
    private readonly release: AnsibleVersion,
    private readonly keepsValues = release === "2.20",
  ) {}

  get position(): number {
    return this.parts.length;
  }

  write(text: string): void {
    this.size += text.length;
    if (this.size > LIMITS.text) checkTextSize(this.size);
    this.parts.push(text);
  }

  print(given: Value, source: Source, tag: Tag): void {
    const value = given instanceof Sealed && !given.isText ? given.open() : given;
    if (typeof value === "string") this.write(value);
    else if (typeof value === "bigint" && !this.keepsValues) this.write(str(value));
    else if (isMissing(value)) value.fail();
    else if (value === null && this.release === "2.20") return;
    else if (this.keepsValues || value instanceof Sealed) {
      this.isPlain = false;
      this.parts.push({ value, source, tag, secret: taint.raised || taint.branches > 0 });
    } else this.write(printed(value, this.release));
  }

  /** Marks all that was printed since `from` as secret, even if that is nothing. */
  markSecret(from: number): void {
    this.secretParts.push([from, this.position]);
  }

  /** Notes what decided all that was printed since `from`. */
  markReads(from: number, reads: readonly object[]): void {
    if (reads.length > 0) this.tracedParts.push({ range: [from, this.position], reads });
  }

  /** The one value printed, if nothing else was; `null` if nothing was. */
  only(): Value | undefined {
    if (this.parts.length > 1) return undefined;
    const part = this.parts[0] ?? null;
    const value = part === null || typeof part === "string" ? part : part.value;
    if (this.secretParts.length === 0 && !holdsSecret(value)) return value;
    return typeof value === "string" ? this.text() : Sealed.of(value);
  }

  /** All as text, sealed if a part is secret. */
  text(): Value {
    return Sealed.text(this.finish());
  }

  /** What a macro or a block gives: text under 2.16, and under 2.20 a value that stands alone. */
  result(): Value {
    const only = this.release === "2.20" ? this.only() : undefined;
    return only === undefined ? this.text() : only;
  }

  finish(): Printed {
    const { parts } = this;
    const secrets: Span[] = [];
    const traced: TracedSpan[] = [];
    if (this.isPlain && this.secretParts.length + this.tracedParts.length === 0) {
      return { text: parts.join(""), secrets, traced };
    }
    const starts = [0];
    let text = "";
    for (let index = 0; index < parts.length; index++) {
      const part = parts[index] as string | Pending;
      text += typeof part === "string" ? part : this.printPending(part, text.length, secrets, traced);
      starts[index + 1] = text.length;
    }
    const spanOf = (range: PartRange): Span => [starts[range[0]] ?? 0, starts[range[1]] ?? 0];
    this.secretParts.forEach((range) => void secrets.push(spanOf(range)));
    this.tracedParts.forEach(({ range, reads }) => void traced.push(...splitReads(text, spanOf(range), reads)));
    return { text, secrets: mergeSpans(secrets), traced };
  }

  private printPending(part: Pending, offset: number, secrets: Span[], traced: TracedSpan[]): string {
    const { value } = part;
    const spans = value instanceof Sealed && !part.secret && !taint.objects ? value.about.spans : undefined;
    if (spans) {
      // Another template's text, which is finished.
      const text = unsealQuietly(value) as string;
      if (offset + text.length <= LIMITS.text) {
        spans.forEach((span) => void secrets.push(shift(span, offset)));
        return text;
      }
    }
    const changed = holdsSecret(value);
    return apartFromCaller(() => {
      const mark = traceMark();
      taint.raised = part.secret || changed;
      try {
        const text = printed(unsealQuietly(value), this.release);
        checkTextSize(offset + text.length);
        const whole: Span = [0, text.length];
        const hidden = taint.raised ? [whole] : value instanceof Sealed ? (value.about.spans ?? [whole]) : [];
        for (const span of hidden) secrets.push(shift(span, offset));
        if (traceMark() > mark && trace.log) traced.push({ span: shift(whole, offset), reads: readsSince(mark) });
        return text;
      } catch (error) {
        throw located(error, part.source, part.tag);
      }
    });
  }
}

const shift = (span: Span, offset: number): Span => [span[0] + offset, span[1] + offset];

function mergeSpans(spans: Span[]): Span[] {
  if (spans.length < 2) return spans;
  const merged: Span[] = [];
  for (const span of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && span[0] <= last[1]) merged[merged.length - 1] = [last[0], Math.max(last[1], span[1])];
    else merged.push(span);
  }
  return merged;
}

/** Where a span is another template's text, its parts keep their own reads, and the whole has only the rest. */
function splitReads(text: string, span: Span, reads: readonly object[]): TracedSpan[] {
  const part = text.slice(...span);
  const nested = reads.findLast((read): read is TracedText => read instanceof TracedText && read.text === part);
  if (!nested) return [{ span, reads }];
  const inner = new Set(nested.spans.flatMap((each) => each.reads));
  return [
    { span, reads: reads.filter((read) => !inner.has(read)) },
    ...nested.spans.map((each) => ({ span: shift(each.span, span[0]), reads: each.reads })),
  ];
}
