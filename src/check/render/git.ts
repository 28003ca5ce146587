import { SpecwaveError } from "../../core/errors.ts";
import { type ExecOptions, type ExecResult, exec } from "../../core/exec.ts";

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
const CHECKOUT = `${GIT} read-tree --no-sparse-checkout "$1" && exec ${GIT} checkout-index --all --force --prefix="$2/"`;

/** Writes a commit's files into `folder`. A shell starts the second step, so it need not wait for our busy thread. */
export async function checkOut(commit: string, folder: string, options: ExecOptions): Promise<void> {
  outputOf(await exec("/bin/sh", ["-c", CHECKOUT, "sh", commit, folder], options), "checkout");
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
