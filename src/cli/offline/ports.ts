import { resolve } from "node:path";
import { toJson, toYaml } from "../../ansible/dump.ts";
import { offlineOpener, requireServices } from "../../check/offline.ts";
import { projectPorts, staleEntries } from "../../check/ports.ts";
import { formatProblem } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import { findTarget } from "../../plan/target.ts";
import type { PortsFlags } from "../commands/ports.ts";

export async function runPorts(options: PortsFlags): Promise<number> {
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
}
