import { printableLines } from "./terminal.ts";

/** A place in a user's file. `file` is relative to the project root when it lies inside it; numbers start at 1. */
export interface Origin {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** One thing that is wrong: where, what, and what to do. No field may hold a secret. */
export interface Problem {
  readonly message: string;
  readonly at?: Origin;
  /** Lines of context: the expression, the variables that led there, the service and host. */
  readonly notes?: readonly string[];
  readonly hint?: string;
}

/** An error meant for users. It is printed without a stack trace. */
export class SpecwaveError extends Error {
  override name = "SpecwaveError";
  readonly problems: readonly Problem[];

  constructor(problems: string | Problem | readonly Problem[]) {
    const list = typeof problems === "string" ? [{ message: problems }] : [problems].flat();
    super(list.map(formatProblem).join("\n"));
    this.problems = list;
  }
}

export function formatOrigin({ file, line, column }: Origin): string {
  return [file, line, line === undefined ? undefined : column].filter((part) => part !== undefined).join(":");
}

export function formatProblem({ at, message, notes = [], hint }: Problem): string {
  const head = at ? `${formatOrigin(at)}: ${message}` : message;
  return printableLines([head, ...notes, ...(hint ? [`hint: ${hint}`] : [])].join("\n")).replaceAll("\n", "\n  ");
}

export function throwIfAny(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new SpecwaveError(problems);
}

/** The problems behind a caught error, so that a caller can gather them. */
export function problemsOf(error: unknown): readonly Problem[] {
  return error instanceof SpecwaveError ? error.problems : [{ message: messageOf(error) }];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Runs steps that may each fail, so that all their problems are reported at once, and each once. */
export class Gatherer {
  readonly #problems = new Map<string, Problem>();

  add(problems: readonly Problem[]): void {
    for (const problem of problems) this.#problems.set(formatProblem(problem), problem);
  }

  attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      return this.#caught(error);
    }
  }

  async attemptAsync<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      return this.#caught(error);
    }
  }

  toError(): SpecwaveError {
    return new SpecwaveError([...this.#problems.values()]);
  }

  throwIfAny(): void {
    if (this.#problems.size > 0) throw this.toError();
  }

  /** Any other error is a fault of ours, and keeps its stack. */
  #caught(error: unknown): undefined {
    if (!(error instanceof SpecwaveError)) throw error;
    this.add(error.problems);
    return undefined;
  }
}
