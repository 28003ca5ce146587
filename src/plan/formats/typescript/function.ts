// Calls a stack that is a function of its config and inputs.
import { problemsOf, SpecwaveError } from "../../../core/errors.ts";
import { configReader, readConfigFiles } from "../../config.ts";
import { fill, OFFLINE } from "../../inputs/fill.ts";
import { refuseShapingInputs } from "../../inputs/readers.ts";
import { findInputs, inputReferences, withInputs } from "../../inputs/references.ts";
import type { LoadOptions } from "../../load.ts";
import { locator, type Stack } from "../../stack.ts";
import type { StackFunction } from "../../stack-types.ts";
import type { Target } from "../../target.ts";
import { placeOfError, scriptToData } from "./to-data.ts";

export async function callStack(
  stack: StackFunction,
  target: Target,
  options: LoadOptions,
  reread: (filled: unknown) => Stack,
): Promise<Stack> {
  const found = options.config ?? readConfigFiles(target);
  const config = (found.isPartial && (await options.askPulumi?.())) || found;
  // Traces must name the user's own lines, and not those of the bundle that holds them.
  const wasMapped = process.sourceMapsEnabled;
  let written: unknown;
  let names: string[];
  try {
    process.setSourceMapsEnabled(true);
    written = stack({ config: configReader(config), inputs: inputReferences() });
    names = [...new Set(findInputs(written).map(({ name }) => name))];
  } catch (error) {
    const at = placeOfError(error, target);
    throw new SpecwaveError(problemsOf(error).map((problem) => ({ at, ...problem })));
  } finally {
    process.setSourceMapsEnabled(wasMapped);
  }
  const lacksSecrets = config.isPartial;
  if (names.length === 0) return { ...reread(written), lacksSecrets };
  const filled = fill(withInputs(written, new Map()), OFFLINE, true).stack;
  refuseShapingInputs(written, locator(scriptToData(filled, target), { file: target.file }));
  return { ...reread(filled), lacksSecrets, inputs: { names, written, reread } };
}
