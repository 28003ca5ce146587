import { messageOf, type Origin, SpecwaveError } from "../../core/errors.ts";
import type { Template } from "../compile/template.ts";
import { type ErrorSite, TemplateError } from "../errors.ts";
import type { Tag } from "../syntax/tree.ts";
import { taint } from "../values/taint.ts";

/** Where a template's text was written. One compiled text may stand in many places. */
export interface Place {
  /** Without a line, the text is a whole file. */
  origin(): Origin;
  /** The text itself is secret. */
  readonly secret?: boolean;
}

export interface Source {
  readonly template: Template;
  readonly place: Place;
}

const LONGEST_EXCERPT = 160;

/** `firstLine` counts lines that were cut off before `text`. */
export function siteOf(place: Place, text: string, firstLine: number, { start, end }: Tag): ErrorSite {
  const origin = place.origin();
  if (place.secret) return { at: origin, expression: "" };
  const before = text.slice(0, start).split("\n");
  const line = firstLine + before.length - 1;
  const indent = origin.line === undefined ? 1 : line === 0 ? origin.column : undefined;
  const excerpt = text.slice(start, end).replace(/\s*\n\s*/g, " ");
  return {
    at: { file: origin.file, line: (origin.line ?? 1) + line, column: indent && indent + (before.at(-1)?.length ?? 0) },
    expression: excerpt.length > LONGEST_EXCERPT ? `${excerpt.slice(0, LONGEST_EXCERPT)}…` : excerpt,
  };
}

/** Carries an error of the engine's caller out through a render, unchanged. */
export class Passing {
  constructor(readonly error: unknown) {}

  static unwrapped<Result>(run: () => Result): Result {
    try {
      return run();
    } catch (error) {
      throw error instanceof Passing ? error.error : error;
    }
  }
}

function asTemplateError(error: unknown): TemplateError {
  if (error instanceof TemplateError) return error;
  if (error instanceof SpecwaveError) return new TemplateError(error.message);
  if (error instanceof RangeError) return new TemplateError(`this is too large or too deep: ${error.message}`, "limit");
  return Object.assign(new TemplateError(messageOf(error)), { cause: error });
}

/** Says of an error that it passed through this tag, and whether a secret had been read by then. */
export function located(error: unknown, { template, place }: Source, tag: Tag): unknown {
  if (error instanceof Passing) return error;
  const fault = asTemplateError(error);
  fault.secret ||= taint.raised || taint.branches > 0 || place.secret === true;
  fault.quotesNoValue &&= !place.secret;
  // Runaway recursion passes through hundreds.
  if (fault.sites.length < 20) fault.sites.push(siteOf(place, template.text, template.firstLine, tag));
  return fault;
}
