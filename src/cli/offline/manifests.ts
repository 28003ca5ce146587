import { renderManifests } from "../../check/manifests.ts";
import { withoutHidden } from "../../core/redact.ts";
import { tryOpenBareProgram } from "../../operations/workspace.ts";
import { openStack } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { findTarget } from "../../plan/target.ts";
import type { ManifestsFlags } from "../commands/manifests.ts";

export async function runManifests(options: ManifestsFlags, names: readonly string[]): Promise<number> {
  const bare = await tryOpenBareProgram(options);
  const open = bare
    ? await (await import("../../operations/own-program.ts")).openReleases(bare, options.set)
    : await openStack(await loadStack(findTarget(options)), { set: options.set, offline: true });
  const text = await renderManifests(open, { ...options, names });
  // YAML has escaped whatever could steer a terminal.
  process.stdout.write(options.showSecrets ? text : withoutHidden(text));
  return 0;
}
