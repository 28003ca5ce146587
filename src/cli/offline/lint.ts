import { RULES } from "../../check/lint/rules.ts";
import { formatFindings, lintStacks } from "../../check/lint/run.ts";
import { offlineOpener } from "../../check/offline.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { print } from "../../core/terminal.ts";
import { findRoot, findTarget, listTargets } from "../../plan/target.ts";
import type { LintFlags } from "../commands/lint.ts";

function skippedRules(list = ""): string[] {
  const names = list.split(",").filter(Boolean);
  const unknown = names.find((name) => !RULES.some((rule) => rule === name));
  if (unknown === undefined) return names;
  throw new SpecwaveError({ message: `there is no rule "${unknown}"`, hint: didYouMean(unknown, RULES) });
}

export async function runLint(options: LintFlags): Promise<number> {
  const skipped = skippedRules(options.skip);
  const listed = (options.stack ?? options.file) === undefined ? listTargets(findRoot(process.cwd())) : [];
  const [first = findTarget(options), ...others] = listed;
  const targets = [first, ...others];
  const all = await lintStacks(targets, await offlineOpener(first.root, options), options.pullCharts);
  const findings = all.filter(({ rule }) => !skipped.includes(rule));
  const stacks = targets.map(({ name }) => name);
  print(options.json ? JSON.stringify({ stacks, findings }, null, 2) : formatFindings(findings, stacks));
  return findings.length > 0 ? 1 : 0;
}
