import { RULES } from "../../check/lint/rules.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, RenderOptions {
  readonly skip?: string;
  readonly json?: boolean;
}

function skippedRules(list = ""): string[] {
  const names = list.split(",").filter(Boolean);
  const unknown = names.find((name) => !RULES.some((rule) => rule === name));
  if (unknown === undefined) return names;
  throw new SpecwaveError({ message: `there is no rule "${unknown}"`, hint: didYouMean(unknown, RULES) });
}

export const command: CommandSpec<Options> = {
  summary: "find port clashes, accidental overrides, undefined names and other traps, in every stack or in one",
  options: [
    ...STACK_OPTIONS,
    { flags: "--skip <rules>", description: `rules to leave out, of: ${RULES.join(", ")}`, joinedBy: "," },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: ["specwave lint", "specwave lint -s prod --skip group-conflict --json"],
  async run(options) {
    const skipped = skippedRules(options.skip);
    const { findRoot, findTarget, listTargets } = await import("../../plan/target.ts");
    const { offlineOpener } = await import("../../check/offline.ts");
    const { formatFindings, lintStacks } = await import("../../check/lint/run.ts");
    const listed = (options.stack ?? options.file) === undefined ? listTargets(findRoot(process.cwd())) : [];
    const [first = findTarget(options), ...others] = listed;
    const targets = [first, ...others];
    const all = await lintStacks(targets, await offlineOpener(first.root, options));
    const findings = all.filter(({ rule }) => !skipped.includes(rule));
    const stacks = targets.map(({ name }) => name);
    print(options.json ? JSON.stringify({ stacks, findings }, null, 2) : formatFindings(findings, stacks));
    return findings.length > 0 ? 1 : 0;
  },
};
