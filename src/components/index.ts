// The entry `specwave/pulumi`.
export { Release, type ReleaseArgs, Service, type ServiceArgs, Task, type TaskArgs } from "./alone.ts";
export type { DeepInput } from "./inputs.ts";
export { Platform } from "./platform.ts";
