import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { generateTypes } from "../../check/types/generate.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { displayPath, readText, writeAtomically } from "../../core/files.ts";
import { print } from "../../core/terminal.ts";
import type { ChartConfig } from "../../model/config.ts";
import { findProgramRoot, tryFindProjectFile } from "../../model/program.ts";
import { tryFindRoot } from "../../plan/target.ts";
import type { TypesFlags } from "../commands/types.ts";

/** The nearer of a folder of stacks and a Pulumi project. */
function findRoot(cwd: string): string {
  const [stacks, program] = [tryFindRoot(cwd), findProgramRoot(cwd)];
  return stacks === undefined || (tryFindProjectFile(program) && program.length > stacks.length) ? program : stacks;
}

/** A path on the command line is from the working folder, and one in the file is from the project's root. */
function fromRoot(root: string, path: string): string {
  if (!existsSync(path)) return path;
  const found = relative(root, resolve(path));
  return found.startsWith("../") ? found : `./${found}`;
}

function parseChart(root: string, text: string): ChartConfig {
  const [, name = text, version] = (!existsSync(text) && /^(.+)@([^@/:]+)$/.exec(text)) || [];
  return { name: fromRoot(root, name), version };
}

function parseRepository(text: string): [alias: string, url: string] {
  const [, alias, url] = /^([^=]+)=((?:https?|oci(?:\+http)?):\/\/[^@]+)$/.exec(text) ?? [];
  if (alias && url) return [alias, url];
  const hint = "declare a repository that needs a login in a stack, since this one is written into the file";
  throw new SpecwaveError({ message: "--repository takes ALIAS=URL, with no login in the URL", hint });
}

export async function runTypes(flags: TypesFlags): Promise<number> {
  const root = findRoot(process.cwd());
  const out = flags.out === undefined ? join(root, "stacks", "specwave.gen.ts") : resolve(flags.out);
  const text = await generateTypes({
    ...flags,
    root,
    out,
    charts: flags.chart.map((chart) => parseChart(root, chart)),
    repositories: Object.fromEntries(flags.repository.map(parseRepository)),
    inventories: flags.inventory.map((source) => fromRoot(root, source)),
  });
  const file = displayPath(process.cwd(), out);
  // Git may check the file out with Windows line ends.
  const isCurrent = existsSync(out) && readText(out).replaceAll("\r\n", "\n") === text;
  if (flags.check && !isCurrent)
    throw new SpecwaveError({
      at: { file },
      message: `this file is ${existsSync(out) ? "stale" : "missing"}`,
      hint: "run `specwave types`",
    });
  if (!isCurrent) writeAtomically(out, text);
  print(isCurrent ? `${file} is up to date.` : `Wrote ${file}.`);
  return 0;
}
