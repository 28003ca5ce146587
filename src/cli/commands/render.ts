import type { CommandSpec } from "../command.ts";
import {
  JSON_OPTION,
  RENDER_OPTIONS,
  type RenderOptions,
  SELECTOR_OPTION,
  type SelectOptions,
  STACK_OPTIONS,
  type StackOptions,
  UNITS_ARGUMENT,
} from "../options.ts";

export interface RenderFlags extends StackOptions, SelectOptions, RenderOptions {
  readonly out?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<RenderFlags> = {
  summary: "write each service's files and each release's sources to a folder, secrets in clear",
  arguments: [UNITS_ARGUMENT],
  options: [
    { flags: "-o, --out <dir>", description: "the folder to write to", complete: "folder" },
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    ...RENDER_OPTIONS,
    JSON_OPTION,
  ],
  examples: [
    "specwave render -s prod --out /tmp/prod",
    "specwave render -s prod --out /tmp/prod uploader -e log_level=debug",
  ],
  run: async (options, args) => (await import("../offline/render.ts")).runRender(options, args),
};
