import { renderManifests } from "../../check/manifests.ts";
import { openStack } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { findTarget } from "../../plan/target.ts";
import type { ManifestsFlags } from "../commands/manifests.ts";

export async function runManifests(options: ManifestsFlags, names: readonly string[]): Promise<number> {
  const open = await openStack(await loadStack(findTarget(options)), { set: options.set, offline: true });
  // YAML has escaped whatever could steer a terminal.
  process.stdout.write(await renderManifests(open, { ...options, names }));
  return 0;
}
