import { GRAPH_FORMATS, type GraphFormat } from "../../graph/draw.ts";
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

export interface GraphFlags extends StackOptions, SelectOptions, RenderOptions {
  readonly format: GraphFormat;
  readonly includeNeeds?: boolean;
  readonly down?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<GraphFlags> = {
  summary: "show which unit needs which, and why",
  arguments: [{ ...UNITS_ARGUMENT, description: "mark these units" }],
  options: [
    ...STACK_OPTIONS,
    { ...SELECTOR_OPTION, description: "mark the units that match a Kubernetes label selector" },
    { flags: "--include-needs", description: "also mark what the selection needs" },
    { flags: "--down", description: "with --include-needs, mark what `down` would pull in instead" },
    { flags: "--format <format>", description: "how to draw it", choices: GRAPH_FORMATS, default: "tree" },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave graph -s prod -l tier=backend --include-needs",
    "specwave graph -s prod --format dot | dot -Tsvg >graph.svg",
  ],
  run: async (options, args) => (await import("../offline/graph.ts")).runGraph(options, args),
};
