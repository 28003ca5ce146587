import { type Origin, type Problem, SpecwaveError } from "../core/errors.ts";

/** What went wrong, as far as a template's own logic can tell: only `undefined` can be caught, by `default`. */
export type ErrorKind = "undefined" | "syntax" | "limit" | "other";

/** One expression that was being evaluated when an error passed through it. */
export interface ErrorSite {
  readonly at: Origin;
  readonly expression: string;
  /** The variable whose value holds the expression. */
  variable?: string;
}

/** A fault in a template. Whoever finds it says what is wrong; the evaluator adds where. */
export class TemplateError extends Error {
  override name = "TemplateError";
  /** The innermost first. */
  sites: ErrorSite[] = [];
  /** The message may quote a secret, so it must not be shown. */
  secret = false;
  /** The message holds only words of the template, so it may be shown even so. */
  quotesNoValue = false;

  constructor(
    message: string,
    readonly kind: ErrorKind = "other",
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** How a failed render reaches the caller. */
export class RenderError extends SpecwaveError {
  constructor(
    problem: Problem,
    readonly kind: ErrorKind,
  ) {
    super(problem);
  }
}

export function fail(message: string, hint?: string): never {
  throw new TemplateError(message, "other", hint);
}
