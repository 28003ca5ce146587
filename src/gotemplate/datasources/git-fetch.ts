import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { Environment } from "../environment.ts";
import { TransientError, timedOut } from "./network.ts";

const TRANSIENT = /timed out|too slow|connect|reset by|hung up|early EOF|resolve host|error: (429|50\d)/i;

/**
 * One attempt at `git fetch`. It runs in a process group of its own: at the time-out, ending git alone would leave
 * the helper that holds the connection.
 */
export async function gitFetch(remote: string, ref: string, env: Environment, timeoutMs: number): Promise<void> {
  const args = ["fetch", "--quiet", "--no-tags", "--depth=1", "--", remote, ref];
  const child = spawn("git", args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const timer = setTimeout(
    () => child.pid && child.exitCode === null && process.kill(-child.pid, "SIGKILL"),
    timeoutMs,
  );
  const output = text(child.stderr).catch(() => "");
  const [code] = await once(child, "exit").finally(() => clearTimeout(timer));
  if (code !== null && code !== 0) {
    const stderr = await output;
    const cause = stderr
      .trim()
      .split(/\s*\n\s*/)
      .slice(0, 3)
      .join("; ");
    throw new (TRANSIENT.test(stderr) ? TransientError : Error)(cause.replaceAll("fatal: ", ""));
  }
  // A shared ssh connection may outlive git and keep this open.
  child.stderr.destroy();
  if (code === null) throw timedOut(timeoutMs);
}
