// What the plugin learns of the whole state under bare `pulumi`, which hands a provider one resource at a time.
import { exec } from "../../core/exec.ts";
import { activeHolds, neededBy } from "../../lifecycle/holds.ts";
import type { DeployedUnit, UnitMetadata } from "../../lifecycle/record.ts";
import { PLATFORM_TYPE, parseUrn } from "../../model/resource.ts";
import { keyOf, type UnitKey } from "../../model/unit.ts";

export interface StoredSummary extends Pick<DeployedUnit, "metadata" | "holds" | "commit"> {
  /** Whether `Platform` can register the unit without its content. */
  readonly canStandIn: boolean;
}

interface Exported {
  readonly deployment?: { readonly resources?: { parent?: string; outputs?: { __unit?: unknown } }[] };
}

/** It decrypts nothing. If Pulumi cannot be asked it gives nothing, and each unit is still guarded by its own record. */
export async function readStoredUnits(root: string, stack: string): Promise<StoredSummary[]> {
  const args = ["stack", "export", "--non-interactive", "--stack", stack];
  const result = await exec("pulumi", args, { cwd: root, env: { PULUMI_SKIP_UPDATE_CHECK: "true" } }).catch(
    () => undefined,
  );
  const { deployment }: Exported = result?.code === 0 ? JSON.parse(result.stdout) : {};
  return (deployment?.resources ?? []).flatMap(({ parent = "", outputs }) => {
    if (typeof outputs?.__unit !== "string") return [];
    const { facts: metadata, holds, commit } = JSON.parse(outputs.__unit);
    return {
      metadata,
      holds,
      commit,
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
