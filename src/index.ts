export { type Origin, type Problem, SpecwaveError } from "./core/errors.ts";
export type { Secret } from "./core/secret.ts";
export { defineService, defineStack, secret } from "./plan/define.ts";
export type { StackConfig, TaskConfig } from "./plan/schema.ts";
export type { ReleaseConfig, RepositoryConfig, SetValue } from "./releases/build/schema.ts";
export type { ServiceSpec, ServicesConfig } from "./specs/build/schema.ts";
