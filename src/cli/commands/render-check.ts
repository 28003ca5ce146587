import type { Against, CheckOptions } from "../../check/render/run.ts";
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

export interface RenderCheckFlags extends StackOptions, SelectOptions, RenderOptions {
  readonly base?: string;
  readonly against?: Against;
  readonly engine: CheckOptions["engine"];
  readonly manifests?: boolean;
  readonly strict?: boolean;
  readonly format: "text" | "markdown" | "json";
  readonly json?: boolean;
  readonly full?: boolean;
  readonly showSensitiveDiffs?: boolean;
}

export const command: CommandSpec<RenderCheckFlags> = {
  summary: "show what a change alters, by rendering every stack at a baseline and in the working tree",
  arguments: [UNITS_ARGUMENT],
  exitsAtOnce: true,
  options: [
    { flags: "--base <rev>", description: "the baseline (default: where HEAD left the target or default branch)" },
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    { flags: "--manifests", description: "also compare what `helm template` gives" },
    { flags: "--strict", description: "exit 1 when a unit fails on both sides" },
    {
      flags: "--engine <engine>",
      description: "what renders the services",
      choices: ["specwave", "ansible"],
      default: "specwave",
    },
    {
      flags: "--against <other>",
      description: "compare the working tree with the real Ansible's render of it, or with another release's",
      choices: ["ansible", "2.16", "2.20"],
    },
    {
      flags: "--format <format>",
      description: "the report's format",
      choices: ["text", "markdown", "json"],
      default: "text",
    },
    JSON_OPTION,
    { flags: "--full", description: "list every change, service and host" },
    { flags: "--show-sensitive-diffs", description: "show secrets in clear" },
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave render-check",
    "specwave render-check --base origin/main --format markdown > comment.md",
    "specwave render-check --against ansible -s prod",
  ],
  run: async (options, args) => (await import("../offline/render-check.ts")).runRenderCheck(options, args),
};
