import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A private folder that is removed when the work ends, even by a signal. */
export interface Scratch {
  readonly folder: string;
  /** Stops the programs that write to the folder. */
  readonly signal: AbortSignal;
  /** Holds the removal back until such a program has ended. */
  waitFor<T>(program: Promise<T>): Promise<T>;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const removers = new Set<() => Promise<void>>();

async function interrupt(signal: NodeJS.Signals): Promise<void> {
  await Promise.all([...removers].map((remove) => remove()));
  process.kill(process.pid, signal);
}

export async function withScratch<T>(work: (scratch: Scratch) => Promise<T>): Promise<T> {
  if (removers.size === 0) for (const signal of SIGNALS) process.on(signal, interrupt);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "specwave-check-")));
  const stop = new AbortController();
  const programs: Promise<unknown>[] = [];
  async function remove(): Promise<void> {
    stop.abort();
    await Promise.all(programs);
    rmSync(folder, { recursive: true, force: true });
    removers.delete(remove);
    if (removers.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
  }
  removers.add(remove);
  function waitFor<R>(program: Promise<R>): Promise<R> {
    programs.push(program.catch(() => {}));
    return program;
  }
  try {
    return await work({ folder, signal: stop.signal, waitFor });
  } finally {
    await remove();
  }
}
