import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Loopback ports that nothing listens on, all different. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

// The shell's input is a pipe from this process, so it ends however this process does, SIGKILL included.
const GUARD = 'signal=$1; shift; "$@" </dev/null & server=$!; read -r _; kill -s "$signal" $server; wait $server';

export interface Guarded {
  stop(): Promise<void>;
}

/** Runs a server that cannot outlive this process. Its output is appended to `logFile`. */
export function startGuarded(command: readonly string[], logFile: string, signal = "KILL"): Guarded {
  const log = openSync(logFile, "a");
  return guarded(spawn("sh", ["-c", GUARD, "sh", signal, ...command], { stdio: ["pipe", log, log], detached: true }));
}

/** Removes a folder on `stop`, or soon after this process ends. */
export function guardFolder(folder: string): Guarded {
  const script = 'read -r _; rm -rf "$1"; sleep 0.3; rm -rf "$1"';
  return guarded(spawn("sh", ["-c", script, "sh", folder], { stdio: ["pipe", "ignore", "ignore"], detached: true }));
}

function guarded(child: ChildProcess): Guarded {
  const exited = once(child, "exit");
  return {
    async stop() {
      child.stdin?.end();
      await exited;
    },
  };
}

/** Polls until a server is up. If it never is, the error has the end of its log. */
export async function waitUntilUp(name: string, logFile: string, isUp: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 240_000;
  while (!(await isUp().catch(() => false))) {
    if (Date.now() > deadline) throw new Error(`${name} did not start:\n${readFileSync(logFile, "utf8").slice(-3000)}`);
    await sleep(200);
  }
}
