import { rememberSecretsOf } from "../../core/redact.ts";
import type { Unit } from "../../model/unit.ts";
import { type CauseFinder, causeFinder } from "./causes.ts";
import { type Comparison, compareParts, compareUnits, type Difference, isSame } from "./compare.ts";
import { showHunk } from "./lines.ts";
import { relocated } from "./parts.ts";
import type { Change, Result } from "./result.ts";
import type { Built, Failed, Outcome, Side } from "./side.ts";

export interface Case {
  readonly stack: string;
  readonly unit: Unit;
  readonly sides: { readonly base?: Side; readonly tree?: Side };
  readonly base: Outcome;
  readonly tree: Outcome;
  readonly showSecrets: boolean;
}

type Finding = Omit<Result, "stack" | "unit" | "kind">;

const isFailed = (outcome: Outcome): outcome is Failed => outcome !== undefined && "problems" in outcome;
const hostNames = ({ unit }: Built): string[] | undefined =>
  unit.kind === "service" ? unit.hosts.map(({ name }) => name) : undefined;

/** Each change once, with the hosts that have it. */
function toChanges(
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

async function judgeBuilt(
  before: Built,
  after: Built,
  { unit, sides: { base, tree }, showSecrets }: Case,
): Promise<Finding> {
  if (!base || !tree || (isSame(before.unit, after.unit) && !after.manifests))
    return { verdict: "IDENTICAL", restarts: 0 };
  const { differences, addedHosts, removedHosts, notes, restarts } = await compare(before, after, base, tree);
  const noted = notes.length > 0 ? { notes: toChanges(notes, showSecrets) } : {};
  if (differences.length + addedHosts.length + removedHosts.length === 0)
    return { verdict: "IDENTICAL", restarts: 0, ...noted };
  const causesOf = unit.kind === "service" ? await causeFinder(unit.id, differences, base, tree) : undefined;
  return {
    verdict: "DIFF",
    restarts,
    changes: toChanges(differences, showSecrets, causesOf),
    addedHosts,
    removedHosts,
    ...noted,
  };
}

function findingOf(subject: Case): Finding | Promise<Finding> {
  const { base, tree } = subject;
  const baseProblems = isFailed(base) ? { baseProblems: base.problems } : {};
  if (isFailed(tree))
    return {
      verdict: isFailed(base) ? "BOTH-FAIL" : "TREE-FAIL",
      restarts: 0,
      treeProblems: tree.problems,
      ...baseProblems,
    };
  if (!tree)
    return { verdict: "REMOVED", restarts: 0, removedHosts: base && !isFailed(base) ? hostNames(base) : undefined };
  if (!base) return { verdict: "ADDED", restarts: 0, addedHosts: hostNames(tree) };
  return isFailed(base) ? { verdict: "BASE-FAIL", restarts: 0, ...baseProblems } : judgeBuilt(base, tree, subject);
}

/** One unit's row in the report. */
export async function judge(subject: Case): Promise<Result> {
  const { stack, unit } = subject;
  return { stack, unit: unit.id, kind: unit.kind, ...(await findingOf(subject)) };
}
