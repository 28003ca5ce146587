import { execFileSync } from "node:child_process";
import { writeFiles } from "./project.ts";

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

let count = 0;

/** Commits everything, with a message that no other commit has. */
export function commit(cwd, files = {}) {
  writeFiles(cwd, files);
  git(cwd, "add", "-A");
  git(cwd, "commit", "-q", "--allow-empty", "-m", `commit ${++count}`);
  return cwd;
}

/** Makes `cwd` a repository with one commit. Its remote is never contacted. */
export function initRepository(cwd, remote) {
  git(cwd, "init", "-q", "-b", "main");
  if (remote) git(cwd, "remote", "add", "origin", remote);
  return commit(cwd);
}
