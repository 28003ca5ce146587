// The entry `specwave/testing`: a stack's units as data, with no engine, cluster or host.

export { type PlanOptions, planOf } from "./plan-of.ts";
export type { TestFile, TestHost, TestPlan, TestRelease, TestService, TestTask, TestUnit } from "./types.ts";
