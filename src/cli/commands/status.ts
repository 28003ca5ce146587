import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import {
  JSON_OPTION,
  SELECTOR_OPTION,
  type SelectOptions,
  STACK_OPTIONS,
  type StackOptions,
  UNITS_ARGUMENT,
} from "../options.ts";

interface Options extends StackOptions, SelectOptions {
  readonly detailedExitcode?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "show what is deployed, and each host's version and health",
  arguments: [UNITS_ARGUMENT],
  options: [
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    { flags: "--detailed-exitcode", description: "exit 2 unless every unit is deployed and healthy" },
    JSON_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave status -s prod", "specwave status -s prod -l tier=api --detailed-exitcode"],
  async run(options, names) {
    const { inSession } = await import("../deploy.ts");
    const { requireState } = await import("../../operations/deployed.ts");
    const { findWorkspace } = await import("../../pulumi/engine/open.ts");
    const { formatStatus } = await import("../print/status.ts");
    const { isWell, status } = await import("../../operations/status.ts");
    const workspace = await findWorkspace(options);
    const state = await requireState(workspace);
    const selection = { names, selector: options.selector };
    const units = await inSession(workspace, options, (session) => status(session, state, selection));
    const { stack } = workspace;
    print(options.json ? JSON.stringify({ stack, units }, null, 2) : formatStatus(stack, units));
    if (units.some((unit) => unit.state === "unknown")) return 1;
    return options.detailedExitcode && !units.every(isWell) ? 2 : 0;
  },
};
