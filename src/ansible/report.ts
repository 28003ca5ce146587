import { formatOrigin, type Origin } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { type ErrorKind, type ErrorSite, RenderError, type TemplateError } from "../jinja/errors.ts";

const WITHHELD: Readonly<Record<ErrorKind, string>> = {
  undefined: "something here is undefined",
  syntax: "this is not valid Jinja",
  limit: "this is over a limit",
  other: "this expression fails",
};

const SITES_SHOWN = 12;

function describe({ expression, variable }: ErrorSite, secret: boolean): string {
  // A key on the way to a value may have been a secret.
  const name = secret ? variable?.split(/[.[]/)[0] : variable;
  return [expression || "an encrypted text", name && `(the value of ${name})`].filter(Boolean).join(" ");
}

/** A failed render as users see it: the expression and its place, then each one that led there. */
export function renderError(error: TemplateError, at: Origin | undefined, notes: readonly string[]): RenderError {
  const [first, ...others] = error.sites.slice(0, SITES_SHOWN);
  const hidden = error.secret && !error.quotesNoValue;
  const chain = others.map((site) => `from ${formatOrigin(site.at)}: ${describe(site, error.secret)}`);
  const problem = {
    at: first?.at ?? at,
    message: hidden ? `${WITHHELD[error.kind]}; the details are withheld, as it reads a secret` : redact(error.message),
    notes: [...(first ? [`in ${describe(first, error.secret)}`] : []), ...new Set(chain), ...notes],
    hint: hidden ? undefined : error.hint && redact(error.hint),
  };
  const reported = new RenderError(problem, error.kind);
  return error.cause === undefined || error.secret ? reported : Object.assign(reported, { cause: error.cause });
}
