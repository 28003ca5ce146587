import { offlineOpener } from "../../check/offline.ts";
import { reportVars } from "../../check/variables/overlays.ts";
import { print } from "../../core/terminal.ts";
import { findTarget } from "../../plan/target.ts";
import type { VarsFlags } from "../commands/vars.ts";
import { formatVarsReport } from "../print/overlays-report.ts";

export async function runVars(options: VarsFlags): Promise<number> {
  const target = findTarget(options);
  const report = await reportVars(target, await offlineOpener(target.root, options));
  print(options.json ? JSON.stringify(report, null, 2) : formatVarsReport(report));
  return 0;
}
