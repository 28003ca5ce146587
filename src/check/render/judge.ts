import type { Unit } from "../../model/unit.ts";
import type { Finding, Result } from "./result.ts";
import { isSame } from "./same.ts";
import type { Built, Failed, Outcome, Side } from "./side.ts";

export interface Case {
  readonly stack: string;
  readonly unit: Unit;
  readonly sides: { readonly base?: Side; readonly tree?: Side };
  readonly base: Outcome;
  readonly tree: Outcome;
  readonly showSecrets: boolean;
}

const isFailed = (outcome: Outcome): outcome is Failed => outcome !== undefined && "problems" in outcome;
const hostNames = ({ unit }: Built): string[] | undefined =>
  unit.kind === "service" ? unit.hosts.map(({ name }) => name) : undefined;

async function judgeBuilt(before: Built, after: Built, { sides: { base, tree }, showSecrets }: Case): Promise<Finding> {
  const hasRoles = after.unit.kind === "service" && after.unit.roles !== undefined;
  if (!base || !tree || (isSame(before.unit, after.unit) && !after.manifests && !hasRoles))
    return { verdict: "IDENTICAL", restarts: 0 };
  return (await import("./changes.ts")).findChanges(before, after, base, tree, showSecrets);
}

async function judgeFailed(base: Failed, tree: Failed, { unit, sides }: Case): Promise<Finding> {
  const { whyUnchecked } = await import("./unchecked.ts");
  const unchecked = sides.tree && whyUnchecked(unit, sides.tree, base, tree);
  return { verdict: "BOTH-FAIL", restarts: 0, unchecked, treeProblems: tree.problems, baseProblems: base.problems };
}

function findingOf(subject: Case): Finding | Promise<Finding> {
  const { base, tree } = subject;
  const baseProblems = isFailed(base) ? { baseProblems: base.problems } : {};
  if (isFailed(tree))
    return isFailed(base)
      ? judgeFailed(base, tree, subject)
      : { verdict: "TREE-FAIL", restarts: 0, treeProblems: tree.problems };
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
