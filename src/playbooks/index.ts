// `specwave/playbooks`: the interface of a module, for those in a project's `library/`.
export { type Script, sh } from "../hosts/script.ts";
export { defineModule, fail, type Module, type ModuleContext, type Result, type TaskContext } from "./module/define.ts";
export type { Attributes, FileStat } from "./module/file-stat.ts";
export type { ModuleHost, WriteOptions } from "./module/host.ts";
export type { CommandOptions, CommandResult } from "./module/shell.ts";
