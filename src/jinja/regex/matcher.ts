// A backtracking matcher. JavaScript's own differs from Python's in what no rewriting of the pattern can mend: groups
// inside repeats, repeats of nothing, references to unset groups, conditionals, and flags on part of a pattern.
import { overLimit } from "../limits.ts";
import type { Loop, Program, Step } from "./compile.ts";
import { stepBack } from "./tree.ts";

/** A few seconds of work. Only catastrophic backtracking gets here. */
const MAX_STEPS = 100_000_000;
const MAX_CHOICES = 5_000_000;
const FAILED = -1;
const UNSET = -1;

/** A way not yet tried. It stands for every position from `at` down to `floor`. */
interface Choice {
  readonly step: Step;
  at: number;
  readonly floor: number;
  readonly trailLength: number;
}

export class Matcher {
  readonly registers: number[];
  /** Pairs of a register and its earlier value, to undo on backtracking. */
  private readonly trail: number[] = [];
  private steps = 0;

  constructor(
    private readonly program: Program,
    private readonly text: string,
  ) {
    this.registers = new Array(program.registerCount).fill(UNSET);
  }

  /** Whether the pattern matches at `start` and ends at `leastEnd` or later. The groups are left in `registers`. */
  matchAt(start: number, leastEnd: number): boolean {
    this.undoTo(0);
    const end = this.run(this.program.start, start, leastEnd);
    this.registers[0] = start;
    this.registers[1] = end;
    return end !== FAILED;
  }

  private get(register: number): number {
    return this.registers[register] ?? UNSET;
  }

  private set(register: number, value: number): void {
    this.trail.push(register, this.get(register));
    this.registers[register] = value;
  }

  private undoTo(length: number): void {
    while (this.trail.length > length) {
      const value = this.trail.pop() ?? UNSET;
      this.registers[this.trail.pop() ?? 0] = value;
    }
  }

  private run(first: Step, start: number, leastEnd = 0): number {
    const choices: Choice[] = [];
    const trailLength = this.trail.length;
    let step = first;
    let at = start;
    for (;;) {
      if (++this.steps > MAX_STEPS || choices.length > MAX_CHOICES) {
        overLimit("this regular expression takes too many steps on this text", MAX_STEPS);
      }
      if (step.op === "done") {
        if (at >= leastEnd) return at;
        at = FAILED;
      } else if (step.op === "loop") step = this.loop(step, at, choices);
      else if (step.op === "conditional") step = this.isSet(step.register) ? step.next : step.otherwise;
      else {
        at = this.advance(step, at, choices);
        step = step.next;
      }
      if (at !== FAILED) continue;
      const choice = choices.at(-1);
      this.undoTo(choice ? choice.trailLength : trailLength);
      if (!choice) return FAILED;
      ({ step, at } = choice);
      if (at > choice.floor) choice.at = stepBack(this.text, at);
      else choices.pop();
    }
  }

  private choice(step: Step, at: number, floor = at): Choice {
    return { step, at, floor, trailLength: this.trail.length };
  }

  /** The position after a step that has one way on, or FAILED. */
  private advance(step: Exclude<Step, { op: "done" | "loop" | "conditional" }>, at: number, choices: Choice[]): number {
    switch (step.op) {
      case "char":
        return this.pastChar(step.test, at);
      case "run":
        return this.pastRun(step, at, choices);
      case "anchor":
        return step.holds(this.text, at) ? at : FAILED;
      case "atomic":
        return this.run(step.body, at);
      case "look":
        return this.looksLike(step.body, at, step.behind) === step.negated ? FAILED : at;
      case "reference":
        return this.pastGroupText(step.register, step.fold, at);
      case "fork":
        choices.push(this.choice(step.otherwise, at));
        return at;
      case "open":
        this.set(step.register, at);
        return at;
      case "close":
      case "round":
        this.set(step.register + 1, at);
        return at;
      case "enter":
        this.set(step.register, 0);
        this.set(step.register + 1, UNSET);
        return at;
    }
  }

  private pastChar(test: (code: number) => boolean, at: number): number {
    const code = this.text.codePointAt(at);
    if (code === undefined || !test(code)) return FAILED;
    return at + (code > 0xffff ? 2 : 1);
  }

  private pastRun({ test, min, max, next }: Extract<Step, { op: "run" }>, start: number, choices: Choice[]): number {
    let floor = start;
    let at = start;
    let count = 0;
    while (count < max) {
      const past = this.pastChar(test, at);
      if (past === FAILED) break;
      at = past;
      if (++count === min) floor = at;
    }
    this.steps += count;
    if (count > min) choices.push(this.choice(next, stepBack(this.text, at), floor));
    return count < min ? FAILED : at;
  }

  /** As in Python, one round may match nothing, and it is the last. */
  private loop({ register, repeat, round, body, next }: Loop, at: number, choices: Choice[]): Step {
    const count = this.get(register);
    this.set(register, count + 1);
    if (count < repeat.min) return body;
    if (count >= repeat.max || at === this.get(register + 1)) return next;
    choices.push(this.choice(repeat.lazy ? round : next, at));
    return repeat.lazy ? next : round;
  }

  private looksLike(body: Step, at: number, behind: number): boolean {
    let start = at;
    for (let left = behind; left > 0 && start >= 0; left--) start = stepBack(this.text, start);
    return start >= 0 && this.run(body, start) !== FAILED;
  }

  private isSet(register: number): boolean {
    return this.get(register) !== UNSET && this.get(register + 1) >= this.get(register);
  }

  private pastGroupText(register: number, fold: (code: number) => number, start: number): number {
    if (!this.isSet(register)) return FAILED;
    let at = start;
    for (const char of this.text.slice(this.get(register), this.get(register + 1))) {
      const wanted = fold(char.codePointAt(0) ?? 0);
      at = this.pastChar((code) => fold(code) === wanted, at);
      if (at === FAILED) break;
    }
    return at;
  }
}
