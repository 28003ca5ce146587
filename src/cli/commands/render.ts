import { SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { countOf, someOf } from "../../core/prose.ts";
import { print } from "../../core/terminal.ts";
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
  readonly out?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "write each service's files and each release's sources to a folder, secrets in clear",
  arguments: [UNITS_ARGUMENT],
  options: [
    { flags: "-o, --out <dir>", description: "the folder to write to", complete: "folder" },
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    ...RENDER_OPTIONS,
    JSON_OPTION,
  ],
  examples: [
    "specwave render -s prod --out /tmp/prod",
    "specwave render -s prod --out /tmp/prod uploader -e log_level=debug",
  ],
  async run(options, names) {
    const { out, selector, extraVars } = options;
    if (!out) throw new SpecwaveError({ message: "render needs a folder to write to", hint: "add --out DIR" });
    const { selectUnits } = await import("../../graph/select.ts");
    const { buildUnits, openStack } = await import("../../plan/build.ts");
    const { loadStack } = await import("../../plan/load.ts");
    const { leftovers, renderedFiles, writeRendered } = await import("../../plan/rendered.ts");
    const { findTarget } = await import("../../plan/target.ts");

    const target = findTarget(options);
    const open = await openStack(await loadStack(target), {
      extraVars,
      vault: options,
      cwd: process.cwd(),
      offline: true,
    });
    const { units, partial } = selectUnits(open.units, { names, selector });
    const files = renderedFiles(await buildUnits(open, units));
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
  },
};
