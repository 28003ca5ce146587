// What lasts for one run: a private folder, and work that is done once however many releases ask for it.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

// The shell's input closes when this process ends, SIGKILL included. No Helm may go on writing to a release after
// the stack's lock is gone, and no credential may stay on disk. Helm gets no time to record its end: it would send the
// release's secrets to this process's loopback port, which by then anyone may have taken.
const JANITOR = 'read -r _; kill -9 $(cat "$1"/*.pid); rm -rf "$1"';

let folder: string | undefined;
let count = 0;
let cleanups: (() => unknown)[] = [];

function createFolder(): string {
  const path = mkdtempSync(join(tmpdir(), "specwave-helm-"));
  const janitor = spawn("/bin/sh", ["-c", JANITOR, "sh", path], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  janitor.unref();
  (janitor.stdin as Socket).unref();
  onRunEnd(() => {
    folder = undefined;
    rmSync(path, { recursive: true, force: true });
    janitor.stdin.end();
  });
  return path;
}

export function scratchFolder(): string {
  folder ??= createFolder();
  return folder;
}

/** A new path in the run's private folder. */
export function scratchPath(suffix: string): string {
  return join(scratchFolder(), `${++count}${suffix}`);
}

export function writeScratch(suffix: string, content: string | Uint8Array): string {
  const path = scratchPath(suffix);
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}

export function onRunEnd(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

/** Gives the value for a key, which is any JSON, and makes it the first time. */
export interface SessionCache<Value> {
  (key: unknown, make: () => Value): Value;
  forget(key: unknown): void;
}

/** A cache that empties when the run ends. */
export function runCache<Value>(): SessionCache<Value> {
  const values = new Map<string, Value>();
  const get = (key: unknown, make: () => Value): Value => {
    const text = JSON.stringify(key);
    if (values.size === 0) onRunEnd(() => values.clear());
    if (!values.has(text)) values.set(text, make());
    return values.get(text) as Value;
  };
  return Object.assign(get, { forget: (key: unknown) => void values.delete(JSON.stringify(key)) });
}

export async function endRun(): Promise<void> {
  const due = cleanups;
  cleanups = [];
  await Promise.all(due.map((cleanup) => cleanup()));
}
