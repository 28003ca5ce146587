import { throwIfAny } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import { drawGraph, marksOf } from "../../graph/draw.ts";
import { selectUnits } from "../../graph/select.ts";
import { keyOf } from "../../model/unit.ts";
import { openStack } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { findTarget } from "../../plan/target.ts";
import type { GraphFlags } from "../commands/graph.ts";

export async function runGraph(options: GraphFlags, names: readonly string[]): Promise<number> {
  const stack = await loadStack(findTarget(options));
  const { units, problems, services } = await openStack(stack, { vault: options, extraVars: options.extraVars });
  // A spec that does not load has no edges, and a picture without them would mislead.
  throwIfAny([...(services?.catalog.specs.flatMap((spec) => spec.problems) ?? []), ...problems]);

  const marks = marksOf(selectUnits(units, { ...options, names, direction: options.down ? "down" : "up" }));
  const marked = units.map((unit) => ({ ...unit, mark: marks.get(keyOf(unit)) }));
  print(options.json ? JSON.stringify({ units: marked }, null, 2) : drawGraph(units, marks, options.format));
  return 0;
}
