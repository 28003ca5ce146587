import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, RenderOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "find what in a stack's vars files is a copy, is never read, or belongs in one spec",
  options: [...STACK_OPTIONS, JSON_OPTION, ...RENDER_OPTIONS],
  examples: ["specwave vars -s prod", "specwave vars -s prod --json | jq -r '.unread[].variable'"],
  async run(options) {
    const { findTarget } = await import("../../plan/target.ts");
    const { offlineOpener } = await import("../../check/offline.ts");
    const { reportVars } = await import("../../check/variables/overlays.ts");
    const { formatVarsReport } = await import("../print/overlays-report.ts");
    const target = findTarget(options);
    const report = await reportVars(target, await offlineOpener(target.root, options));
    print(options.json ? JSON.stringify(report, null, 2) : formatVarsReport(report));
    return 0;
  },
};
