import type { CharTest } from "./characters.ts";
import type { Pattern, Repeat } from "./tree.ts";

/** One step of the matcher. Registers hold each group's start and end, then each loop's count and last position. */
export type Step =
  | { op: "done" }
  | { op: "char"; test: CharTest; next: Step }
  | { op: "run"; test: CharTest; min: number; max: number; next: Step }
  | { op: "anchor"; holds: (text: string, at: number) => boolean; next: Step }
  | { op: "fork"; next: Step; otherwise: Step }
  | { op: "open"; register: number; next: Step }
  | { op: "close"; register: number; next: Step }
  | { op: "atomic"; body: Step; next: Step }
  | { op: "look"; body: Step; negated: boolean; behind: number; next: Step }
  | { op: "reference"; register: number; fold: (code: number) => number; next: Step }
  | { op: "conditional"; register: number; next: Step; otherwise: Step }
  | { op: "enter"; register: number; next: Step }
  | { op: "round"; register: number; next: Step }
  | Loop;

export interface Loop {
  op: "loop";
  register: number;
  repeat: Repeat;
  /** Notes the position, then runs the body. */
  round: Step;
  body: Step;
  next: Step;
}

export interface Program {
  readonly start: Step;
  readonly registerCount: number;
}

const DONE: Step = { op: "done" };

export function compilePattern(root: Pattern, groupCount: number): Program {
  let registerCount = 2 * (groupCount + 1);

  function compileRepeat(repeat: Repeat, next: Step): Step {
    const { body, min, max, lazy } = repeat;
    if (body.kind === "char" && !lazy) return { op: "run", test: body.test, min, max, next };
    const register = registerCount;
    registerCount += 2;
    const loop: Loop = { op: "loop", register, repeat, round: DONE, body: DONE, next };
    loop.body = compile(body, loop);
    loop.round = { op: "round", register, next: loop.body };
    return { op: "enter", register, next: loop };
  }

  function compile(pattern: Pattern, next: Step): Step {
    switch (pattern.kind) {
      case "char":
        return { op: "char", test: pattern.test, next };
      case "anchor":
        return { op: "anchor", holds: pattern.holds, next };
      case "sequence":
        return pattern.items.reduceRight<Step>((rest, item) => compile(item, rest), next);
      case "choice":
        return pattern.items
          .map((item) => compile(item, next))
          .reduceRight((otherwise, first) => ({ op: "fork", next: first, otherwise }));
      case "group": {
        const register = 2 * pattern.index;
        return { op: "open", register, next: compile(pattern.body, { op: "close", register, next }) };
      }
      case "atomic":
        return { op: "atomic", body: compile(pattern.body, DONE), next };
      case "look":
        return {
          op: "look",
          body: compile(pattern.body, DONE),
          negated: pattern.negated,
          behind: pattern.behind,
          next,
        };
      case "reference":
        return { op: "reference", register: 2 * pattern.index, fold: pattern.fold, next };
      case "conditional": {
        const otherwise = compile(pattern.no, next);
        return { op: "conditional", register: 2 * pattern.index, next: compile(pattern.yes, next), otherwise };
      }
      case "repeat":
        return compileRepeat(pattern, next);
    }
  }

  const start = compile(root, DONE);
  return { start, registerCount };
}
