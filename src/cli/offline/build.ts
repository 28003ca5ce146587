import { join, resolve } from "node:path";
import { displayPath } from "../../core/files.ts";
import { countOf } from "../../core/prose.ts";
import { print } from "../../core/terminal.ts";
import { keyOf } from "../../model/unit.ts";
import { withPulumiConfig } from "../../operations/stack-config.ts";
import { DEFAULT_PLAN_FOLDER, writePlan } from "../../plan/saved.ts";
import { findTarget } from "../../plan/target.ts";
import type { BuildFlags } from "../commands/build.ts";

export async function runBuild(options: BuildFlags): Promise<number> {
  const target = findTarget(options);
  const folder = options.output === undefined ? join(target.root, DEFAULT_PLAN_FOLDER) : resolve(options.output);
  const { downloadCharts, recipient: recipients, extraVars } = options;
  const { stack, units, absent } = await writePlan(target, folder, {
    ...withPulumiConfig(target, options.stack),
    downloadCharts,
    recipients,
    extraVars,
    set: options.set,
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
}
