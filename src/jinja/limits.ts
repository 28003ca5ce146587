import { TemplateError } from "./errors.ts";

/** Each is far above real use, and low enough for a quick refusal. docs/templates.md lists them. */
export const LIMITS = {
  /** Characters in one string or one rendered file. */
  text: 64_000_000,
  /** Items in one list or range. */
  items: 5_000_000,
  /** Bits in one integer. */
  intBits: 100_000,
  /** Loop passes and calls in one render; a list or a dict that is copied or printed counts as 50. */
  steps: 20_000_000,
  /** Macros, includes and variables inside one another. */
  calls: 250,
  /** Brackets and blocks inside one another. */
  nesting: 200,
} as const;

export function overLimit(what: string, limit: number): never {
  throw new TemplateError(`${what}: the limit is ${limit.toLocaleString("en")}`, "limit");
}

/** Call it before making a string of this length. */
export function checkTextSize(length: number | bigint): void {
  if (length > LIMITS.text) overLimit("this text has too many characters", LIMITS.text);
}

/** Call it before making a list of this length. */
export function checkListSize(length: number | bigint): void {
  if (length > LIMITS.items) overLimit("this list has too many items", LIMITS.items);
}

/** What the render under way has used. */
export const spent = { steps: 0, calls: 0 };

export function countStep(weight = 1): void {
  spent.steps += weight;
  if (spent.steps > LIMITS.steps) overLimit("this render takes too many steps", LIMITS.steps);
}

/** For a list or a dict that is copied or printed. A few that hold each other twice unfold into billions. */
export const countContainer = (): void => countStep(50);

/** Runs a macro, an include or a variable's template one level deeper. */
export function descend<Result>(run: () => Result): Result {
  countStep();
  if (spent.calls >= LIMITS.calls) overLimit("macros, includes or variables are nested too deeply", LIMITS.calls);
  spent.calls++;
  try {
    return run();
  } finally {
    spent.calls--;
  }
}

/** What one item costs when a whole list or dict is made. Growing one by copying it each time uses the steps up. */
const ITEM_STEPS = { moved: 1 / 20, copied: 1 / 4, filtered: 1, entry: 4 } as const;

export const countItems = (how: keyof typeof ITEM_STEPS, count: number): void => countStep(ITEM_STEPS[how] * count);
