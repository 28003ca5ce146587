import type { Problem } from "../../core/errors.ts";

export const RULES = [
  "port-clash",
  "file-clash",
  "group-conflict",
  "unknown-group",
  "unknown-value",
  "undefined",
  "environment-line",
  "exposed-secret",
  "needs",
  "repeated-key",
  "broken",
] as const;
export type Rule = (typeof RULES)[number];

/** One fault. Those with the same rule, place and message are reported once, with all their stacks, services and hosts. */
export interface Observation extends Problem {
  readonly rule: Rule;
  readonly service?: string;
  readonly host?: string;
}

export interface Finding extends Problem {
  readonly rule: Rule;
  readonly stacks: readonly string[];
  readonly services: readonly string[];
  readonly hosts: readonly string[];
}
