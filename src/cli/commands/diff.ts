import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { PREVIEW_OPTIONS, type PreviewOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { planRequest, useColour, withProgress } from "../operate.ts";
import { UNITS_ARGUMENT } from "../options.ts";
import { diffToJson, formatDiff } from "../print/diff.ts";
import { formatMarkdown } from "../print/markdown.ts";

export interface DiffOptions extends PreviewOptions {
  readonly detailedExitcode?: boolean;
  readonly format?: "text" | "json" | "markdown";
}

export async function runDiff(options: DiffOptions, names: readonly string[], strict = false): Promise<number> {
  const { diff } = await import("../../operations/diff.ts");
  const report = await withProgress(options, (common) => diff({ ...planRequest(options, names), strict, ...common }));
  if (options.json || options.format === "json") print(JSON.stringify(diffToJson(report, options), null, 2));
  else if (options.format === "markdown") console.log(formatMarkdown(report, options));
  else console.log(formatDiff(report, options, useColour()));
  return options.detailedExitcode && report.changes.length > 0 ? 2 : 0;
}

export const command: CommandSpec<DiffOptions> = {
  summary: "show the lines that `up` would change",
  aliases: ["plan"],
  arguments: [UNITS_ARGUMENT],
  options: [
    { flags: "--detailed-exitcode", description: "exit 2 when there are changes" },
    {
      flags: "--format <format>",
      description: "markdown is one pull-request comment",
      choices: ["text", "json", "markdown"],
      default: "text",
    },
    ...PREVIEW_OPTIONS,
    ...KUBE_OPTIONS,
  ],
  examples: [
    "specwave diff -s prod",
    "specwave diff -s prod -l tier=db --no-refresh",
    "specwave diff -s prod --format markdown",
  ],
  run: (options, names) => runDiff(options, names),
};
