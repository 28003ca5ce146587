// Tells whether a checkout belongs to the repository that deployed a unit.
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Problem } from "../core/errors.ts";
import { exec } from "../core/exec.ts";
import { sha256 } from "../core/hash.ts";

/** The marks by which a repository is known again. No one of them survives every kind of clone. */
export interface Repository {
  /** The project's folder, from the top of the repository. */
  readonly folder?: string;
  /** Remotes on a server, as `host/path`. */
  readonly remotes: readonly string[];
  /** Digests of the paths of remotes on the same machine. */
  readonly localRemotes: readonly string[];
  /** Digests of the paths of the checkouts themselves, which a clone may have as its remote. */
  readonly checkouts: readonly string[];
  /** Commits that have no parent. A shallow clone knows none. */
  readonly roots: readonly string[];
  /** The latest commits that were deployed. */
  readonly commits: readonly string[];
}

export interface Checkout {
  /** The top of the work tree. */
  readonly top: string;
  readonly repository: Repository;
  /** The parents of HEAD, which a shallow clone names but does not have. */
  readonly parents: readonly string[];
}

export type Kinship = "same" | "different" | "unknown";

/** Each list keeps only its latest items, as every CI job may have a path of its own. */
const MOST_MARKS = 6;

/** Gives the lines that git prints, and none if it fails or is missing. */
export async function git(cwd: string, args: readonly string[], input?: string): Promise<string[]> {
  const result = await exec("git", args, { cwd, input, env: { GIT_NO_LAZY_FETCH: "1" } }).catch(() => undefined);
  return result?.code === 0 ? result.stdout.split("\n").filter(Boolean) : [];
}

/** The ssh and https addresses of one repository give the same text, with no user, password or port. */
export function tryServerAddress(url: string): string | undefined {
  const [, host, path = ""] =
    /^(?!file:)[\w+]+:\/\/(?:.*@)?([^/:]+)(?::\d+)?\/([^?#]*)/.exec(url) ??
    /^(?:[^/@]+@)?([^/:]+):(?!\/\/)(.*)/.exec(url) ??
    [];
  return host && `${host}/${path.replace(/^\/+|(\.git)?\/*$/g, "")}`.toLowerCase();
}

function pathDigest(path: string): string {
  const real = existsSync(path) ? realpathSync(path) : path;
  return sha256(real.replace(/\/\.git$/, "")).slice(0, 12);
}

/** Gives nothing outside a git repository. */
export async function tryReadCheckout(root: string): Promise<Checkout | undefined> {
  const [[top, gitFolder = "", shallow, prefix = ""], urls, roots, [head], header] = await Promise.all([
    git(root, ["rev-parse", "--show-toplevel", "--git-common-dir", "--is-shallow-repository", "--show-prefix"]),
    git(root, ["config", "--get-regexp", "^remote\\..*\\.url$"]),
    git(root, ["rev-list", "--max-parents=0", "--first-parent", "HEAD"]),
    git(root, ["rev-parse", "--verify", "HEAD"]),
    git(root, ["cat-file", "commit", "HEAD"]),
  ]);
  if (top === undefined) return undefined;
  const all = urls.map((line) => line.slice(line.indexOf(" ") + 1));
  // Another remote, such as the template that a repository was made from, may be shared by many repositories.
  const origin = all.filter((_, index) => urls[index]?.startsWith("remote.origin.url "));
  const addresses = origin.length > 0 ? origin : all;
  const local = addresses.filter((url) => tryServerAddress(url) === undefined);
  const repository = {
    folder: prefix,
    remotes: addresses.flatMap((url) => tryServerAddress(url) ?? []),
    localRemotes: local.map((url) => pathDigest(resolve(top, url.replace(/^file:\/\//, "")))),
    checkouts: [pathDigest(resolve(root, gitFolder))],
    roots: shallow === "true" ? [] : roots,
    commits: head ? [head] : [],
  };
  return { top, repository, parents: header.flatMap((line) => /^parent ([0-9a-f]+)$/.exec(line)?.[1] ?? []) };
}

/** All that is known of one repository. The later of the two counts for more. */
export function mergeRepositories(earlier: Repository | undefined, later: Repository): Repository {
  const merge = (list: Exclude<keyof Repository, "folder">): string[] =>
    [...new Set([...later[list], ...(earlier?.[list] ?? [])])].slice(0, MOST_MARKS);
  return {
    folder: later.folder,
    remotes: merge("remotes"),
    localRemotes: merge("localRemotes"),
    checkouts: merge("checkouts"),
    roots: merge("roots"),
    commits: merge("commits"),
  };
}

const overlap = (a: readonly string[], b: readonly string[]): boolean => a.some((item) => b.includes(item));

async function hasCommit({ top, parents }: Checkout, commits: readonly string[]): Promise<boolean> {
  const answers = await git(top, ["cat-file", "--batch-check"], commits.map((commit) => `${commit}\n`).join(""));
  return overlap(parents, commits) || answers.some((line) => line.includes(" commit "));
}

/** A project that was moved has left its old folder. One that is still there is another project. */
async function isOtherProject({ top, repository }: Checkout, folder: string | undefined): Promise<boolean> {
  if (folder === undefined || folder === repository.folder) return false;
  const marks = ["stacks", "Pulumi.yaml", "Pulumi.yml", "nelmwave.yml", "nelmwave.yml.tpl"];
  const paths = [...marks, "nelmwave.yaml", "nelmwave.yaml.tpl"].map((name) => join(folder, name));
  if (paths.some((path) => existsSync(join(top, path)))) return true;
  // A sparse checkout has the folder only in its index.
  const listed = await git(top, ["ls-files", "-t", "--", ...paths]);
  return listed.some((line) => line.startsWith("S "));
}

export async function compareRepository(checkout: Checkout | undefined, recorded: Repository): Promise<Kinship> {
  if (!checkout) return "unknown";
  if (await isOtherProject(checkout, recorded.folder)) return "different";
  const own = checkout.repository;
  const sharesAddress =
    overlap(own.remotes, recorded.remotes) ||
    overlap(own.localRemotes, [...recorded.localRemotes, ...recorded.checkouts]) ||
    overlap(own.checkouts, recorded.localRemotes);
  if (sharesAddress || (await hasCommit(checkout, recorded.commits))) return "same";
  const hasOtherRemote = own.remotes.length > 0 && recorded.remotes.length > 0;
  // Two repositories that were made from one template have the same first commit too.
  if (overlap(own.roots, recorded.roots)) return hasOtherRemote ? "unknown" : "same";
  if (own.roots.length > 0 && recorded.roots.length > 0) return "different";
  return !hasOtherRemote && overlap(own.checkouts, recorded.checkouts) ? "same" : "unknown";
}

/** `what` names the state or the unit, such as `the stack prod of the project shop`. */
export function otherRepository(what: string, { remotes, folder }: Repository, kinship: Kinship): Problem {
  const place = [remotes[0], folder && `in ${folder}`].filter(Boolean).join(", ");
  const whose = kinship === "different" ? "another repository" : "a repository that this checkout cannot be matched to";
  return {
    message: `${what} was deployed from ${whose}${place && ` (${place})`}, so nothing of it was changed`,
    hint:
      "give this repository a project name of its own (`name` in Pulumi.yaml, or the stack's `project`); " +
      "if it is the same repository, run `git fetch --unshallow`, or `specwave repair --claim`",
  };
}
