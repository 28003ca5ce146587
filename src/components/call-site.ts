import type { Origin } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { traceFrom } from "../plan/define.ts";
import { framesOf } from "../plan/formats/typescript/to-data.ts";
import { programFolders } from "./unit.ts";

export interface CallSite {
  readonly at: Origin;
  readonly trace: string | undefined;
}

/** The file and line of the `new` that is making a component of this class. */
export function callSiteOf(component: object): CallSite {
  const trace = traceFrom(component);
  const [frame] = framesOf(trace ?? "");
  const at = frame
    ? { file: displayPath(programFolders().root, frame.path), line: frame.line }
    : { file: "the Pulumi program" };
  return { at, trace };
}
