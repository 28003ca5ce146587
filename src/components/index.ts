// The entry `specwave/pulumi`.

export { Cluster, type ClusterArgs } from "./cluster.ts";
export { Platform, type PlatformOptions } from "./platform.ts";
export { Playbook, type PlaybookArgs } from "./playbook.ts";
export { Release, type ReleaseArgs } from "./release.ts";
export { Service, type ServiceArgs } from "./service.ts";
export { Task, type TaskArgs } from "./task.ts";
export type {
  DeepInput,
  KubernetesObject,
  ReleaseResults,
  ServiceResults,
  TaskResults,
  UnitReference,
} from "./types.ts";
