import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

export interface PortsFlags extends StackOptions, RenderOptions {
  readonly check?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<PortsFlags> = {
  summary: "print every spec's ports, as YAML that Ansible roles can load",
  options: [
    ...STACK_OPTIONS,
    {
      flags: "--check <file>",
      description: "print nothing but what is stale in this file, and fail if anything is",
      complete: "file",
      flagOnly: true,
    },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: ["specwave ports -s prod >generated/ports.yml", "specwave ports -s prod --check generated/ports.yml"],
  run: async (options) => (await import("../offline/ports.ts")).runPorts(options),
};
