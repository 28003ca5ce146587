// What the plugin learns of the whole state under bare `pulumi`, which hands a provider one resource at a time.
import { SpecwaveError } from "../../core/errors.ts";
import { exec } from "../../core/exec.ts";
import { activeHolds, type HeldUnit, neededBy } from "../../lifecycle/holds.ts";
import type { DeployedUnit, UnitMetadata } from "../../lifecycle/record.ts";
import { PLATFORM_TYPE, parseUrn } from "../../model/resource.ts";
import { keyOf, type UnitKey } from "../../model/unit.ts";
import type { Properties } from "./record.ts";

export interface StoredSummary extends HeldUnit, Pick<DeployedUnit, "commit"> {
  /** Whether `Platform` can register the unit without its content. */
  readonly canStandIn: boolean;
}

export interface ExportedResource {
  readonly urn: string;
  readonly parent?: string;
  readonly protect?: boolean;
  readonly inputs?: Properties;
  readonly outputs?: Properties;
}

async function exportStack(root: string, stack: string, ...flags: string[]): Promise<readonly ExportedResource[]> {
  const args = ["stack", "export", ...flags, "--non-interactive", "--stack", stack];
  const { code, stdout, stderr } = await exec("pulumi", args, { cwd: root, env: { PULUMI_SKIP_UPDATE_CHECK: "true" } });
  if (code === 0) return JSON.parse(stdout).deployment?.resources ?? [];
  throw new SpecwaveError({
    message: `the stack's state cannot be read: ${stderr.trim()}`,
    hint: "if Pulumi asks for a passphrase, set PULUMI_CONFIG_PASSPHRASE",
  });
}

export const exportWithSecrets = (root: string, stack: string): Promise<readonly ExportedResource[]> =>
  exportStack(root, stack, "--show-secrets");

/** It decrypts nothing. */
export async function readStoredUnits(root: string, stack: string): Promise<StoredSummary[]> {
  return (await exportStack(root, stack)).flatMap(({ parent = "", protect, outputs }) => {
    if (typeof outputs?.__unit !== "string") return [];
    const { facts: metadata, holds, commit } = JSON.parse(outputs.__unit);
    return {
      metadata,
      holds,
      commit,
      isProtected: protect,
      canStandIn: parseUrn(parent).type === PLATFORM_TYPE && metadata.engine !== "kubernetes",
    };
  });
}

/** The units that have left the stack but must stay, because they are held or a held unit needs them. */
export function findHeldBack(stored: readonly StoredSummary[], staying: readonly UnitKey[]): UnitMetadata[] {
  const held = stored.filter((unit) => activeHolds(unit).length > 0).map(({ metadata }) => keyOf(metadata));
  const needed = neededBy(held, new Map(stored.map(({ metadata }) => [keyOf(metadata), metadata])));
  return stored.flatMap(({ metadata, canStandIn }) => {
    const unit = keyOf(metadata);
    return canStandIn && !staying.includes(unit) && (held.includes(unit) || needed.has(unit)) ? metadata : [];
  });
}
