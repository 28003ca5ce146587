// The entry `specwave/pulumi`.

export type { DeepInput } from "./inputs.ts";
export { Platform } from "./platform.ts";
export { Release, type ReleaseArgs } from "./release.ts";
export { Service, type ServiceArgs } from "./service.ts";
export { Task, type TaskArgs } from "./task.ts";
