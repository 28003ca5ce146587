export { DEFAULT_PLAN_FOLDER } from "./saved/format.ts";
export { readPlan, readPlanfile } from "./saved/read.ts";
export { type SaveOptions, writePlan } from "./saved/write.ts";
