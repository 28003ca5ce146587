import { throwIfAny } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import { drawGraph, GRAPH_FORMATS, type GraphFormat, marksOf } from "../../graph/draw.ts";
import { selectUnits } from "../../graph/select.ts";
import { keyOf } from "../../model/unit.ts";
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

interface Options extends StackOptions, SelectOptions, RenderOptions {
  readonly format: GraphFormat;
  readonly includeNeeds?: boolean;
  readonly down?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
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
  async run(options, names) {
    const { findTarget } = await import("../../plan/target.ts");
    const { loadStack } = await import("../../plan/load.ts");
    const { openStack } = await import("../../plan/build.ts");
    const stack = await loadStack(findTarget(options));
    const { units, problems, services } = await openStack(stack, { vault: options, extraVars: options.extraVars });
    // A spec that does not load has no edges, and a picture without them would mislead.
    throwIfAny([...(services?.catalog.specs.flatMap((spec) => spec.problems) ?? []), ...problems]);

    const marks = marksOf(selectUnits(units, { ...options, names, direction: options.down ? "down" : "up" }));
    const marked = units.map((unit) => ({ ...unit, mark: marks.get(keyOf(unit)) }));
    print(options.json ? JSON.stringify({ units: marked }, null, 2) : drawGraph(units, marks, options.format));
    return 0;
  },
};
