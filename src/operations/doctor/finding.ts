import { formatProblem, problemsOf } from "../../core/errors.ts";

export interface Finding {
  readonly subject: string;
  /** A warning is about something that this project can do without. */
  readonly status: "ok" | "warning" | "failed";
  readonly detail: string;
  readonly fix?: string;
}

export const ok = (subject: string, detail: string): Finding => ({ subject, status: "ok", detail });

export const lacking = (subject: string, detail: string, fix: string | undefined, needed = true): Finding => ({
  subject,
  status: needed ? "failed" : "warning",
  detail,
  fix,
});

/** An error's first problem, with `fix` where it has no hint of its own. */
export function fromError(subject: string, error: unknown, fix: string): Finding {
  const [first, ...others] = problemsOf(error);
  const detail = formatProblem({ at: first?.at, message: first?.message ?? "" });
  return lacking(subject, others.length > 0 ? `${detail} (and ${others.length} more)` : detail, first?.hint ?? fix);
}
