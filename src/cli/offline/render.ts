import { SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { countOf, someOf } from "../../core/prose.ts";
import { print } from "../../core/terminal.ts";
import { selectUnits } from "../../graph/select.ts";
import { buildUnits, openStack } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { leftovers, renderedFiles, writeRendered } from "../../plan/rendered.ts";
import { findTarget } from "../../plan/target.ts";
import type { RenderFlags } from "../commands/render.ts";

export async function runRender(options: RenderFlags, names: readonly string[]): Promise<number> {
  const { out, selector, extraVars } = options;
  if (!out) throw new SpecwaveError({ message: "render needs a folder to write to", hint: "add --out DIR" });

  const target = findTarget(options);
  const open = await openStack(await loadStack(target), {
    extraVars,
    vault: options,
    cwd: process.cwd(),
    offline: true,
  });
  const { units, partial } = selectUnits(open.units, { names, selector });
  const files = renderedFiles(await buildUnits(open, units), target.root);
  writeRendered(out, files);

  const others = leftovers(out, files, !partial);
  if (others.length > 0) log.warn(`${out} also holds what this render did not write: ${someOf(others, 5)}`);
  const absent = open.services?.absent ?? [];
  if (options.json) {
    print(JSON.stringify({ stack: target.name, out, files: [...files.keys()], absent }, null, 2));
    return 0;
  }
  print(`Rendered ${countOf(files.size, "file")} of ${target.name} into ${out}.`);
  if (absent.length > 0 && !partial) print(`Not in this stack, as their groups match no host: ${absent.join(", ")}.`);
  return 0;
}
