import { withCheckout } from "../../check/render/checkout.ts";
import { findRepository } from "../../check/render/git.ts";
import { findProject } from "../../check/render/project.ts";
import { exitCodeOf, type Report } from "../../check/render/result.ts";
import { findRevision } from "../../check/render/revision.ts";
import type { Against, CheckOptions } from "../../check/render/run.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { printableLines } from "../../core/terminal.ts";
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
import { setV8Flags } from "../v8-flags.ts";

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
  // Git finds the repository from any folder in it, so neither waits for the other.
  const [found, revision] = [findRepository(project.root), findRevision(project.root, options.base)];
  // Outside a repository both fail, and the first says why.
  await Promise.allSettled([found, revision]);
  const top = await found;
  const { commit, label } = await revision;
  const results = await withCheckout(top, commit, async (checkout) => {
    // The renderer loads while git writes the copy.
    const { checkRevision } = await import("../../check/render/run.ts");
    setV8Flags();
    return checkRevision(project, checkout, settings);
  });
  return { base: `${label} (${commit.slice(0, 7)})`, tree: "the working tree", results };
}

async function format(report: Report, { json, format, full = false }: Options): Promise<string> {
  if (json || format === "json") return printableLines(JSON.stringify(report, null, 2));
  if (format === "markdown") return (await import("../print/render-check/markdown.ts")).formatMarkdown(report, full);
  return (await import("../print/render-check/text.ts")).formatText(report, full);
}

export const command: CommandSpec<Options> = {
  summary: "show what a change alters, by rendering every stack at a baseline and in the working tree",
  arguments: [UNITS_ARGUMENT],
  exitsAtOnce: true,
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
    const report = await check(options, names);
    console.log(await format(report, options));
    return exitCodeOf(report, options.strict ?? false);
  },
};
