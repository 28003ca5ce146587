import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { withProgress } from "../operate.ts";
import {
  JSON_OPTION,
  SELECTOR_OPTION,
  type SelectOptions,
  STACK_OPTIONS,
  type StackOptions,
  UNITS_ARGUMENT,
} from "../options.ts";
import { formatStatus } from "../print/status.ts";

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
    const { status } = await import("../../operations/status.ts");
    const { stack, units, isWell } = await withProgress(options, (common) => status({ ...options, names, ...common }));
    print(options.json ? JSON.stringify({ stack, units }, null, 2) : formatStatus(stack, units));
    if (units.some((unit) => unit.state === "unknown")) return 1;
    return options.detailedExitcode && !isWell ? 2 : 0;
  },
};
