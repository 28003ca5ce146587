import type { CommandSpec } from "../command.ts";
import {
  JSON_OPTION,
  RENDER_OPTIONS,
  type RenderOptions,
  SAVE_OPTIONS,
  type SavePlanOptions,
  SET_OPTION,
  type SetOptions,
  STACK_OPTIONS,
  type StackOptions,
} from "../options.ts";

export interface BuildFlags extends StackOptions, RenderOptions, SetOptions, SavePlanOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<BuildFlags> = {
  summary: "render a stack and save it as a plan",
  options: [...STACK_OPTIONS, ...SAVE_OPTIONS, SET_OPTION, ...RENDER_OPTIONS, JSON_OPTION],
  examples: ["specwave build -s prod", "specwave build -s prod --download-charts --output plan --recipient age1…"],
  run: async (options) => (await import("../offline/build.ts")).runBuild(options),
};
