// Watches the memory of a program that this process starts, through Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

const EVERY_MS = 200;

/** A process may end at any moment. */
function tryRead<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const textOf = (pid: string, file: string): string => tryRead(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";

function childrenOf(pid: string): string[] {
  const threads = tryRead(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.flatMap((thread) => textOf(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
}

const treeOf = (pid: string): string[] => [pid, ...childrenOf(pid).flatMap(treeOf)];

function bytesOf(pid: string, file: string, field: string): number {
  return 1024 * Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(textOf(pid, file))?.[1] ?? 0);
}

/**
 * Watches the child whose command line holds `name`, until the function that it gives is called. `own` is that process's
 * peak. `all` is the highest sample of it and its descendants together, with a shared page counted once.
 */
export function watchMemory(name: string): () => { own: number; all: number } {
  const peak = { own: 0, all: 0 };
  const timer = setInterval(() => {
    const pid = childrenOf(String(process.pid)).find((child) => textOf(child, "cmdline").includes(name));
    if (!pid) return;
    peak.own = Math.max(peak.own, bytesOf(pid, "status", "VmHWM"));
    peak.all = Math.max(
      peak.all,
      treeOf(pid).reduce((sum, each) => sum + bytesOf(each, "smaps_rollup", "Pss"), 0),
    );
  }, EVERY_MS);
  return () => {
    clearInterval(timer);
    return peak;
  };
}
