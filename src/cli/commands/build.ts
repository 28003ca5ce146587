import { join, resolve } from "node:path";
import { displayPath } from "../../core/files.ts";
import { countOf } from "../../core/prose.ts";
import { print } from "../../core/terminal.ts";
import { keyOf } from "../../model/unit.ts";
import type { CommandSpec } from "../command.ts";
import {
  JSON_OPTION,
  RENDER_OPTIONS,
  type RenderOptions,
  SAVE_OPTIONS,
  type SavePlanOptions,
  STACK_OPTIONS,
  type StackOptions,
} from "../options.ts";

interface Options extends StackOptions, RenderOptions, SavePlanOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "render a stack and save it as a plan",
  options: [...STACK_OPTIONS, ...SAVE_OPTIONS, ...RENDER_OPTIONS, JSON_OPTION],
  examples: ["specwave build -s prod", "specwave build -s prod --download-charts --output plan --recipient age1…"],
  async run(options) {
    const { findTarget } = await import("../../plan/target.ts");
    const { DEFAULT_PLAN_FOLDER, writePlan } = await import("../../plan/saved.ts");
    const target = findTarget(options);
    const folder = options.output === undefined ? join(target.root, DEFAULT_PLAN_FOLDER) : resolve(options.output);
    const { downloadCharts, recipient: recipients, extraVars } = options;
    const { stack, units, absent } = await writePlan(target, folder, {
      downloadCharts,
      recipients,
      extraVars,
      vault: options,
    });

    const output = displayPath(process.cwd(), folder);
    if (options.json) {
      print(JSON.stringify({ stack, output, units: units.map(keyOf), absent }, null, 2));
      return 0;
    }
    const counts = ["release", "service", "task"].flatMap((kind) => {
      const count = units.filter((unit) => unit.kind === kind).length;
      return count > 0 ? countOf(count, kind) : [];
    });
    print(`Built ${stack} into ${output}: ${counts.join(", ") || "no units"}.`);
    if (absent.length > 0) print(`Not in this stack, as their groups match no host: ${absent.join(", ")}.`);
    return 0;
  },
};
