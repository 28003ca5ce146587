import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../../src/core/install.ts";

export const ORACLES = join(packageRoot(), "scripts", "oracles");

/** Writes a synthetic estate into an empty folder. `flags` are those of make-estate.mjs. */
export function makeEstate(folder: string, flags: readonly string[] = []): string {
  execFileSync(process.execPath, [join(ORACLES, "make-estate.mjs"), folder, ...flags]);
  return folder;
}

/** Runs git with none of the user's settings. */
export function runGit(folder: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
  return execFileSync("git", [...identity, ...args], { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trim();
}

/** Commits all that is in a folder, making it a repository if it is none. */
export function commitAll(folder: string): string {
  runGit(folder, "init", "--quiet", "--initial-branch=main");
  runGit(folder, "add", "--all");
  runGit(folder, "commit", "--quiet", "--allow-empty", "--message=Save");
  return folder;
}

/** Replaces a repository's working tree with the files of another folder. */
export function replaceTree(repository: string, source: string): void {
  for (const name of readdirSync(repository)) if (name !== ".git") rmSync(join(repository, name), { recursive: true });
  cpSync(source, repository, { recursive: true });
}
