import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

export interface ExplainFlags extends StackOptions, RenderOptions {
  readonly host?: string;
  readonly service?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<ExplainFlags> = {
  summary: "show a variable's value on a host, where it comes from and what reads it",
  arguments: [{ name: "<variable>", description: "a name, or a path such as platform.api.port" }],
  options: [
    ...STACK_OPTIONS,
    { flags: "--host <host>", description: "the host whose value to explain" },
    { flags: "--service <name>", description: "the spec that the variable `service` stands for", complete: "unit" },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave explain log_level -s prod --host web1",
    "specwave explain service.limits.mem -s prod --host web1 --service api",
  ],
  run: async (options, args) => (await import("../offline/explain.ts")).runExplain(options, args),
};
