import { withCheckout } from "../../check/render/checkout.ts";
import { findRepository } from "../../check/render/git.ts";
import { findProject } from "../../check/render/project.ts";
import { exitCodeOf, type Report } from "../../check/render/result.ts";
import { findRevision } from "../../check/render/revision.ts";
import type { CheckOptions } from "../../check/render/run.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { printableLines } from "../../core/terminal.ts";
import type { RenderCheckFlags } from "../commands/render-check.ts";
import { setV8Flags } from "../v8-flags.ts";

async function check(options: RenderCheckFlags, names: readonly string[]): Promise<Report> {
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

async function format(report: Report, { json, format, full = false }: RenderCheckFlags): Promise<string> {
  if (json || format === "json") return printableLines(JSON.stringify(report, null, 2));
  if (format === "markdown") return (await import("../print/render-check/markdown.ts")).formatMarkdown(report, full);
  return (await import("../print/render-check/text.ts")).formatText(report, full);
}

export async function runRenderCheck(options: RenderCheckFlags, names: readonly string[]): Promise<number> {
  const report = await check(options, names);
  console.log(await format(report, options));
  return exitCodeOf(report, options.strict ?? false);
}
