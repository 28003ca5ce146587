import { SpecwaveError } from "../../core/errors.ts";
import { type ExecResult, exec } from "../../core/exec.ts";

/** Keeps git from writing anything into the repository on its own account. */
const READ_ONLY = [
  "--no-optional-locks",
  "-c",
  "core.splitIndex=false",
  "-c",
  "core.fsmonitor=false",
  "-c",
  "core.hooksPath=/dev/null",
];

/** Git's output without its last line break, or `undefined` when it fails. */
export async function tryGit(cwd: string, args: readonly string[]): Promise<string | undefined> {
  const { code, stdout } = await exec("git", [...READ_ONLY, ...args], { cwd });
  return code === 0 ? stdout.replace(/\n$/, "") : undefined;
}

function outputOf({ code, stdout, stderr }: ExecResult, command: string | undefined): string {
  if (code === 0) return stdout.replace(/\n$/, "");
  throw new SpecwaveError({ message: `git ${command} failed`, notes: [stderr.trim()] });
}

export async function git(cwd: string, args: readonly string[]): Promise<string> {
  return outputOf(await exec("git", [...READ_ONLY, ...args], { cwd }), args[0]);
}

const GIT = ["git", ...READ_ONLY].join(" ");
const CHECKOUT = [
  `${GIT} ls-files -z --others --ignored --exclude-standard --directory`,
  'export GIT_INDEX_FILE="$3"',
  `${GIT} read-tree --no-sparse-checkout "$1"`,
  `exec ${GIT} checkout-index --all --force --prefix="$2/"`,
].join(" && ");

export interface CheckoutJob {
  readonly repository: string;
  readonly commit: string;
  readonly folder: string;
  /** A path for an index of its own, so the files are as a checkout would give them and the repository is only read. */
  readonly index: string;
  readonly signal: AbortSignal;
}

/**
 * Writes a commit's files into `folder`, and gives the paths that the working tree ignores. A shell starts the steps,
 * so none waits for our busy thread.
 */
export async function checkOut({ repository, commit, folder, index, signal }: CheckoutJob): Promise<string[]> {
  const result = await exec("/bin/sh", ["-c", CHECKOUT, "sh", commit, folder, index], { cwd: repository, signal });
  return outputOf(result, "checkout").split("\0").filter(Boolean);
}

/** The top folder of the working tree that holds `root`. */
export async function findRepository(root: string): Promise<string> {
  const { code, stdout, stderr } = await exec("git", ["rev-parse", "--show-toplevel"], {
    cwd: root,
    env: { LC_ALL: "C" },
  });
  if (code === 0) return stdout.replace(/\n$/, "");
  if (!stderr.includes("not a git repository")) {
    throw new SpecwaveError({ message: `git cannot read the repository at ${root}`, notes: [stderr.trim()] });
  }
  throw new SpecwaveError({
    message: `${root} is not in a git repository, so there is no baseline to compare with`,
    hint: "run `git init` and commit the project",
  });
}
