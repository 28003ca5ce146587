import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

export interface VarsFlags extends StackOptions, RenderOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<VarsFlags> = {
  summary: "find what in a stack's vars files is a copy, is never read, or belongs in one spec",
  options: [...STACK_OPTIONS, JSON_OPTION, ...RENDER_OPTIONS],
  examples: ["specwave vars -s prod", "specwave vars -s prod --json | jq -r '.unread[].variable'"],
  run: async (options) => (await import("../offline/vars.ts")).runVars(options),
};
