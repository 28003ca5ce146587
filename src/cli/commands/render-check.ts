import { findProject } from "../../check/render/project.ts";
import { exitCodeOf, type Report } from "../../check/render/result.ts";
import type { Against, CheckOptions } from "../../check/render/run.ts";
import { SpecwaveError } from "../../core/errors.ts";
import type { CommandSpec } from "../command.ts";
import {
  JSON_OPTION,
  RENDER_OPTIONS,
  type RenderOptions,
  SELECTOR_OPTION,
  type SelectOptions,
  STACK_OPTIONS,
  type StackOptions,
  UNITS_ARGUMENT,
} from "../options.ts";

interface Options extends StackOptions, SelectOptions, RenderOptions {
  readonly base?: string;
  readonly against?: Against;
  readonly engine: CheckOptions["engine"];
  readonly manifests?: boolean;
  readonly strict?: boolean;
  readonly format: "text" | "markdown" | "json";
  readonly json?: boolean;
  readonly full?: boolean;
  readonly showSensitiveDiffs?: boolean;
}

async function check(options: Options, names: readonly string[]): Promise<Report> {
  const { selector, extraVars, engine, manifests = false, showSensitiveDiffs: showSecrets = false } = options;
  const settings: CheckOptions = { names, selector, extraVars, vault: options, engine, manifests, showSecrets };
  const project = findProject(options);
  if (options.against) {
    if (options.base !== undefined || engine === "ansible" || manifests) {
      throw new SpecwaveError({
        message: "--against compares the working tree's services with themselves",
        hint: "drop --base, --engine and --manifests",
      });
    }
    return (await import("../../check/render/run.ts")).checkAgainst(project, options.against, settings);
  }
  const { findRepository } = await import("../../check/render/git.ts");
  const { findRevision } = await import("../../check/render/revision.ts");
  const { withCheckout } = await import("../../check/render/checkout.ts");
  // The renderer loads while git works.
  const renderer = import("../../check/render/run.ts");
  const top = await findRepository(project.root);
  const { commit, label } = await findRevision(top, options.base);
  const results = await withCheckout(top, commit, async (checkout) =>
    (await renderer).checkRevision(project, checkout, settings),
  );
  return { base: `${label} (${commit.slice(0, 7)})`, tree: "the working tree", results };
}

async function format(report: Report, { json, format, full = false }: Options): Promise<string> {
  if (json || format === "json") return JSON.stringify(report, null, 2);
  if (format === "markdown")
    return (await import("../../check/render/report/markdown.ts")).formatMarkdown(report, full);
  return (await import("../../check/render/report/text.ts")).formatText(report, full);
}

export const command: CommandSpec<Options> = {
  summary: "show what a change alters, by rendering every stack at a baseline and in the working tree",
  arguments: [UNITS_ARGUMENT],
  options: [
    { flags: "--base <rev>", description: "the baseline (default: where HEAD left the target or default branch)" },
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    { flags: "--manifests", description: "also compare what `helm template` gives" },
    { flags: "--strict", description: "exit 1 when a unit fails on both sides" },
    {
      flags: "--engine <engine>",
      description: "what renders the services",
      choices: ["specwave", "ansible"],
      default: "specwave",
    },
    {
      flags: "--against <other>",
      description: "compare the working tree with the real Ansible's render of it, or with another release's",
      choices: ["ansible", "2.16", "2.20"],
    },
    {
      flags: "--format <format>",
      description: "the report's format",
      choices: ["text", "markdown", "json"],
      default: "text",
    },
    JSON_OPTION,
    { flags: "--full", description: "list every change, service and host" },
    { flags: "--show-sensitive-diffs", description: "show secrets in clear" },
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave render-check",
    "specwave render-check --base origin/main --format markdown > comment.md",
    "specwave render-check --against ansible -s prod",
  ],
  async run(options, names) {
    // The run is too short for inlining to pay: it would only hold back the optimised code, and take a core to do it.
    (await import("node:v8")).setFlagsFromString("--no-turbo-inlining");
    const report = await check(options, names);
    console.log(await format(report, options));
    return exitCodeOf(report, options.strict ?? false);
  },
};
