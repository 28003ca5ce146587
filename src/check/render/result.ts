import type { Origin, Problem } from "../../core/errors.ts";
import type { UnitKind } from "../../model/unit.ts";

/** Each verdict with its exit code, in the order that reports use. */
export const VERDICTS = {
  IDENTICAL: 0,
  DIFF: 2,
  ADDED: 2,
  REMOVED: 2,
  "BASE-FAIL": 2,
  "TREE-FAIL": 1,
  "BOTH-FAIL": 0,
} as const;
export type Verdict = keyof typeof VERDICTS;

/** An edit that a changed line depends on. */
export interface Cause {
  /** A variable's dotted path, or a template's file. */
  readonly name: string;
  readonly at?: Origin;
  /** Set when the definition is gone, or no longer applies. `at` is then its place in the baseline. */
  readonly removed?: true;
}

/** Lines that differ in one part of a unit. Secrets in them are masked. */
export interface Change {
  /** `environment`, `secrets`, `unit`, a file's path, `values` and so on. */
  readonly part: string;
  /** Empty for what belongs to no host. */
  readonly hosts: readonly string[];
  readonly removed: readonly string[];
  readonly added: readonly string[];
  readonly causes: readonly Cause[];
}

/** One unit of one stack. No field holds a secret. */
export interface Result {
  readonly stack: string;
  readonly unit: string;
  readonly kind: UnitKind | "stack";
  readonly verdict: Verdict;
  /** On how many hosts `up` would restart the service. A release's pods are not counted. */
  readonly restarts: number;
  readonly changes?: readonly Change[];
  readonly addedHosts?: readonly string[];
  readonly removedHosts?: readonly string[];
  /** Changes to how the unit is rolled out. They deploy nothing, so they do not count towards the verdict. */
  readonly notes?: readonly Change[];
  /** Why a `BOTH-FAIL` does not pass. */
  readonly unchecked?: string;
  readonly baseProblems?: readonly Problem[];
  readonly treeProblems?: readonly Problem[];
}

export type Finding = Omit<Result, "stack" | "unit" | "kind">;

export interface Report {
  /** What was compared with what, in words. */
  readonly base: string;
  readonly tree: string;
  readonly results: readonly Result[];
}

export function exitCodeOf({ results }: Report, strict: boolean): number {
  const codes = results.map(({ verdict, unchecked }) =>
    unchecked || (strict && verdict === "BOTH-FAIL") ? 1 : VERDICTS[verdict],
  );
  if (codes.includes(1)) return 1;
  return codes.includes(2) ? 2 : 0;
}
