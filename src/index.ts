export { type Origin, type Problem, SpecwaveError } from "./core/errors.ts";
export type { Secret } from "./core/secret.ts";
export type { Chart, ChartValue } from "./model/chart-values.ts";
export type {
  ChartConfig,
  NeedsConfig,
  ReleaseConfig,
  RepositoryConfig,
  ServiceSpec,
  ServicesConfig,
  StackConfig,
  TaskConfig,
} from "./model/config.ts";
export type { Duration, SetValue } from "./model/fields.ts";
export { defineService, defineStack, secret } from "./plan/define.ts";
export type { ConfigReader, StackContext, StackFunction, StackInput } from "./plan/stack-types.ts";
