import { SpecwaveError } from "../../core/errors.ts";
import { shellQuote } from "../../core/exec.ts";
import { tryGit } from "./git.ts";

export interface Revision {
  readonly commit: string;
  /** How the report names it. */
  readonly label: string;
}

type Environment = Readonly<Record<string, string | undefined>>;

const tryCommit = (folder: string, name: string): Promise<string | undefined> =>
  tryGit(folder, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);

const isShallow = async (folder: string): Promise<boolean> =>
  (await tryGit(folder, ["rev-parse", "--is-shallow-repository"])) === "true";

async function fetchCommand(folder: string, branch: string): Promise<string> {
  const refspec = shellQuote(`+refs/heads/${branch}:refs/remotes/origin/${branch}`);
  return `git fetch${(await isShallow(folder)) ? " --unshallow" : ""} origin ${refspec}`;
}

async function namedRevision(folder: string, name: string): Promise<Revision> {
  const commit = await tryCommit(folder, name);
  if (commit) return { commit, label: name };
  const branch = /^origin\/([\w./-]+)$/.exec(name)?.[1];
  const message = `the baseline "${name}" is not a revision of this repository`;
  if (branch) throw new SpecwaveError({ message, hint: `run \`${await fetchCommand(folder, branch)}\`` });
  const shallow = "this clone is shallow: run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`";
  throw new SpecwaveError({
    message,
    hint: (await isShallow(folder)) ? shallow : "give --base a branch, a tag or a commit",
  });
}

/** The branch that CI says this change is for. */
const targetBranch = (env: Environment): string | undefined =>
  env.GITHUB_BASE_REF ||
  env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME ||
  env.CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME ||
  env.CI_DEFAULT_BRANCH ||
  undefined;

/** Every branch, local and remote, with the branch that it points to when it is symbolic. */
async function listBranches(folder: string): Promise<Map<string, string>> {
  const format = "--format=%(refname) %(symref)";
  const listing = (await tryGit(folder, ["for-each-ref", format, "refs/heads", "refs/remotes"])) ?? "";
  const rows = listing
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
  return new Map(rows.map(([name = "", pointsTo = ""]) => [name, pointsTo]));
}

/** The remote's copy comes first: a local one may hold the very commits under review. */
const findBranch = (branches: ReadonlyMap<string, string>, name: string): string | undefined =>
  [`refs/remotes/origin/${name}`, `refs/heads/${name}`].find((ref) => branches.has(ref));

async function tryDefaultBranch(folder: string, branches: ReadonlyMap<string, string>): Promise<string | undefined> {
  const usual =
    branches.get("refs/remotes/origin/HEAD") || findBranch(branches, "main") || findBranch(branches, "master");
  if (usual) return usual;
  const configured = await tryGit(folder, ["config", "init.defaultBranch"]);
  // A clone of one branch says nothing about the default, but a repository that has only ever had one does.
  const only = branches.size === 1 && !(await tryGit(folder, ["remote"])) ? [...branches.keys()][0] : undefined;
  return (configured && findBranch(branches, configured)) || only;
}

async function missingBaseline(folder: string, branch: string | undefined): Promise<SpecwaveError> {
  if (!(await tryCommit(folder, "HEAD"))) {
    return new SpecwaveError({
      message: "this repository has no commit to compare with",
      hint: "commit the project first",
    });
  }
  const fetch = await fetchCommand(folder, branch ?? "main");
  const clone = (await isShallow(folder)) ? "this shallow clone" : "this repository";
  const message = branch
    ? `${clone} lacks the commit where HEAD left ${branch}`
    : `${clone} has no default branch to compare with`;
  return new SpecwaveError({ message, hint: `run \`${fetch}\`, or name a baseline with --base` });
}

/** `base`, else where HEAD left the pull request's target, else where it left the default branch. */
export async function findRevision(
  folder: string,
  base: string | undefined,
  env: Environment = process.env,
): Promise<Revision> {
  if (base !== undefined) return namedRevision(folder, base);
  const branches = await listBranches(folder);
  const target = targetBranch(env);
  const ref = target ? findBranch(branches, target) : await tryDefaultBranch(folder, branches);
  const commit = ref && (await tryGit(folder, ["merge-base", "HEAD", ref]));
  if (ref && commit) return { commit, label: `the merge-base with ${ref.replace(/^refs\/(heads|remotes)\//, "")}` };
  const fromGitLab =
    env.CI_MERGE_REQUEST_DIFF_BASE_SHA && (await tryCommit(folder, env.CI_MERGE_REQUEST_DIFF_BASE_SHA));
  if (fromGitLab) return { commit: fromGitLab, label: "the merge request's base" };
  throw await missingBaseline(folder, target ?? ref?.replace(/^refs\/(heads|remotes\/origin)\//, ""));
}
