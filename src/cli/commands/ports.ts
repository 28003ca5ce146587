import { resolve } from "node:path";
import { formatProblem } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, RenderOptions {
  readonly check?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "print every spec's ports, as YAML that Ansible roles can load",
  options: [
    ...STACK_OPTIONS,
    {
      flags: "--check <file>",
      description: "print nothing but what is stale in this file, and fail if anything is",
      complete: "file",
      flagOnly: true,
    },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: ["specwave ports -s prod >generated/ports.yml", "specwave ports -s prod --check generated/ports.yml"],
  async run(options) {
    const { findTarget } = await import("../../plan/target.ts");
    const { offlineOpener, requireServices } = await import("../../check/offline.ts");
    const { projectPorts, staleEntries } = await import("../../check/ports.ts");
    const { toJson, toYaml } = await import("../../ansible/dump.ts");
    const target = findTarget(options);
    const open = await offlineOpener(target.root, options);
    const { catalog } = requireServices(await open(target));
    const projection = projectPorts(catalog);
    const command = `specwave ports -s ${target.name}`;
    if (options.check === undefined) {
      const header = `# Generated from the specs by \`${command}\`. Do not edit.\n`;
      process.stdout.write(options.json ? `${toJson(projection, { indent: 2 })}\n` : header + toYaml(projection));
      return 0;
    }
    const stale = staleEntries(catalog, projection, resolve(options.check));
    const verdict = stale.length > 0 ? `is stale; run: ${command} >${options.check}` : "is up to date";
    const lines = [...stale.map(formatProblem), `${options.check} ${verdict}`];
    print(options.json ? JSON.stringify({ file: options.check, stale }, null, 2) : lines.join("\n"));
    return stale.length > 0 ? 1 : 0;
  },
};
