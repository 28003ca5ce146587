// Keeps an old checkout from undoing what a newer one deployed.
import type { Problem } from "../core/errors.ts";
import { git } from "./repository.ts";

export interface Commit {
  readonly id: string;
  /** When it was committed, in seconds since 1970. A record of an older specwave's run has none. */
  readonly date?: number;
}

/** The commit that a unit was last applied from, and when that was. */
export interface DeployedCommit extends Commit {
  readonly deployedAt: string;
}

export async function tryReadHead(root: string): Promise<Commit | undefined> {
  const [line] = await git(root, ["log", "-1", "--no-show-signature", "--format=%H %ct"]);
  const [id, date] = line?.split(" ") ?? [];
  return id === undefined ? undefined : { id, date: Number(date) };
}

async function isOlder(root: string, head: Commit, deployed: Commit): Promise<boolean> {
  if (head.id === deployed.id || !/^[0-9a-f]+$/.test(deployed.id)) return false;
  const [base] = await git(root, ["merge-base", head.id, deployed.id]);
  if (base !== undefined) return base === head.id;
  // A shallow clone cannot tell an ancestor, and nor can one that has not fetched the deployed commit.
  return (head.date ?? 0) < (deployed.date ?? 0);
}

export const latestOf = (commits: readonly (DeployedCommit | undefined)[]): DeployedCommit | undefined =>
  commits.reduce((latest, each) => ((each?.deployedAt ?? "") > (latest?.deployedAt ?? "") ? each : latest), undefined);

/** The problem with deploying this checkout over those commits, if it is older than one of them. */
export async function olderCommit(
  root: string,
  deployed: readonly (Commit | undefined)[],
): Promise<Problem | undefined> {
  const commits = new Map(deployed.flatMap((commit) => (commit ? [[commit.id, commit] as const] : [])));
  const head = commits.size > 0 ? await tryReadHead(root) : undefined;
  if (!head) return undefined;
  for (const commit of commits.values()) {
    if (!(await isOlder(root, head, commit))) continue;
    return {
      message: `this checkout (${head.id.slice(0, 10)}) is older than the commit that is deployed (${commit.id.slice(0, 10)})`,
      hint: "update it first; to go back on purpose, pass --allow-older (SPECWAVE_ALLOW_OLDER=true)",
    };
  }
  return undefined;
}
