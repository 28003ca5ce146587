import { type Problem, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { type Host, Unreachable } from "../../hosts/host.ts";
import type { HandlerContext } from "../../model/handler.ts";

/** The result of some work on a host, or why the host could not be reached. Any other failure is thrown. */
export async function orUnreachable<T>(work: Promise<T>): Promise<T | Unreachable> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Unreachable) return error;
    throw error;
  }
}

/** Does the same work for all items at once, waits for every one, and gives the problems. */
export async function onEach<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<Problem[]> {
  const results = await Promise.allSettled(items.map(work));
  return results.flatMap((result) => (result.status === "rejected" ? problemsOf(result.reason) : []));
}

/** In one line, for a note. */
export function summarize(error: unknown): string {
  const [problem] = problemsOf(error);
  const cause = problem?.notes?.at(-1);
  return cause ? `${problem?.message} (${cause})` : (problem?.message ?? "");
}

/** Whether an error is a host's own, and neither an interruption nor a bug. */
export const isHostFailure = (error: unknown, { signal }: Pick<HandlerContext, "signal">): boolean =>
  error instanceof SpecwaveError && !signal.aborted;

/** The line of `notChecked` for a host on which some work failed. An interruption, or a bug, is thrown on. */
export function whyNotChecked(host: string, error: unknown, context: HandlerContext): string {
  if (!isHostFailure(error, context)) throw error;
  const text = summarize(error);
  if (text.startsWith(`${host} `)) return `host ${host}: it${text.slice(host.length)}`;
  return text.startsWith(`${host}: `) ? `host ${text}` : `host ${host}: ${text}`;
}

export const forgetHint = (host: string): string =>
  `if it is gone for good, \`specwave forget --host ${host}\` drops it from the state`;

/**
 * Looks at hosts before anything is changed, and throws every host's problems at once.
 * Under `--skip-unreachable`, a host that is out of reach is left out of the result instead.
 */
export async function survey<Item extends { readonly host: Host }, Seen>(
  items: readonly Item[],
  context: HandlerContext,
  look: (item: Item) => Promise<Seen>,
  hintFor: (host: string) => string = () => "--skip-unreachable leaves it pending and goes on with the rest",
): Promise<Seen[]> {
  const seen = new Map<Item, Seen>();
  const problems = await onEach(items, async (item) => {
    const result = await orUnreachable(look(item));
    if (!(result instanceof Unreachable)) return void seen.set(item, result);
    const { name } = item.host;
    if (!context.options.skipUnreachable) {
      throw new SpecwaveError(result.problems.map((problem) => ({ ...problem, hint: problem.hint ?? hintFor(name) })));
    }
    context.note(`${summarize(result)}; it stays pending`);
    context.event({ step: "connect", host: name, outcome: "skipped", detail: "unreachable" });
  });
  throwIfAny(problems);
  return items.flatMap((item) => seen.get(item) ?? []);
}

/** Whether the run may change a host: `--limit` matches it, and no one holds it. */
export const mayChange = (host: { readonly name: string }, context: HandlerContext): boolean =>
  isInLimit(host, context) && !context.options.heldHosts?.includes(host.name);

export const isInLimit = ({ name }: { readonly name: string }, { options }: HandlerContext): boolean =>
  options.limit?.includes(name) ?? true;
