import { RULES } from "../../check/lint/rules.ts";
import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

export interface LintFlags extends StackOptions, RenderOptions {
  readonly skip?: string;
  readonly pullCharts?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<LintFlags> = {
  summary: "find port clashes, accidental overrides, undefined names and other traps, in every stack or in one",
  options: [
    ...STACK_OPTIONS,
    { flags: "--skip <rules>", description: `rules to leave out, of: ${RULES.join(", ")}`, joinedBy: "," },
    { flags: "--pull-charts", description: "also check the values of charts that must be downloaded" },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: ["specwave lint", "specwave lint -s prod --skip group-conflict --json"],
  run: async (options) => (await import("../offline/lint.ts")).runLint(options),
};
