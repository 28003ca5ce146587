import { rememberSecretsOf } from "../../core/redact.ts";
import { type CauseFinder, causeFinder } from "./causes.ts";
import { type Comparison, compareParts, compareUnits, type Difference } from "./compare.ts";
import { showHunk } from "./lines.ts";
import { relocated } from "./parts.ts";
import type { Change, Finding } from "./result.ts";
import { compareRoles } from "./roles.ts";
import type { Built, Side } from "./side.ts";

/** Each change once, with the hosts that have it. */
export function toChanges(
  differences: readonly Difference[],
  showSecrets: boolean,
  causesOf: CauseFinder = () => [],
): Change[] {
  // What has just become a secret, or ceased to be one, stays hidden on the other side too.
  for (const { removed, added } of differences) for (const line of [...removed, ...added]) rememberSecretsOf(line);
  const changes = new Map<string, Change & { hosts: string[] }>();
  for (const difference of differences) {
    const shown = { part: difference.part, ...showHunk(difference, showSecrets), causes: causesOf(difference) };
    const key = JSON.stringify(shown);
    const change = changes.get(key) ?? { ...shown, hosts: [] };
    if (difference.host !== undefined && change.hosts.at(-1) !== difference.host) change.hosts.push(difference.host);
    changes.set(key, change);
  }
  return [...changes.values()];
}

async function compare(before: Built, after: Built, base: Side, tree: Side): Promise<Comparison> {
  const old = base.relocate ? relocated(before.unit, base.relocate) : before.unit;
  const comparison = compareUnits(old, after.unit);
  if (old.kind !== "release" || after.unit.kind !== "release") return comparison;
  const { refineRelease } = await import("./releases.ts");
  const differences = await refineRelease(
    comparison.differences,
    { side: base, release: old },
    { side: tree, release: after.unit },
  );
  const manifests = compareParts(before.manifests ?? new Map(), after.manifests ?? new Map());
  return { ...comparison, differences: [...differences, ...manifests] };
}

function roleDifferences({ unit: old }: Built, { unit }: Built, base: Side, tree: Side): Difference[] {
  const [before, after] = [base.open.services?.catalog, tree.open.services?.catalog];
  return compareRoles({ catalog: before, unit: old }, { catalog: after, unit });
}

/** Compares a unit that both sides built line by line, and says why each line changed. */
export async function findChanges(
  before: Built,
  after: Built,
  base: Side,
  tree: Side,
  showSecrets: boolean,
): Promise<Finding> {
  const { unit } = after;
  const { differences, addedHosts, removedHosts, notes, restarts } = await compare(before, after, base, tree);
  const noted = notes.length > 0 ? { notes: toChanges(notes, showSecrets) } : {};
  const inRoles = roleDifferences(before, after, base, tree);
  if (differences.length + inRoles.length + addedHosts.length + removedHosts.length === 0)
    return { verdict: "IDENTICAL", restarts: 0, ...noted };
  const causesOf = unit.kind === "service" ? await causeFinder(unit.id, differences, base, tree) : undefined;
  return {
    verdict: "DIFF",
    restarts,
    changes: [...toChanges(differences, showSecrets, causesOf), ...toChanges(inRoles, showSecrets)],
    addedHosts,
    removedHosts,
    ...noted,
  };
}
