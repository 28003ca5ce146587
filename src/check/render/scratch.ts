import { mkdtempSync, readdirSync, realpathSync, rmdirSync, rmSync, unlinkSync } from "node:fs";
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

/** The listing tells folders from the rest, so no file is looked at and no link is followed. */
function removePlainly(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) removePlainly(`${folder}/${entry.name}`);
    else unlinkSync(`${folder}/${entry.name}`);
  }
  rmdirSync(folder);
}

/** `rmSync` copes with more, such as names that are not UTF-8, but takes twice as long. */
function removeFolder(folder: string): void {
  try {
    removePlainly(folder);
  } catch {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function withScratch<T>(work: (scratch: Scratch) => Promise<T>): Promise<T> {
  if (removers.size === 0) for (const signal of SIGNALS) process.on(signal, interrupt);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "specwave-check-")));
  const stop = new AbortController();
  const programs: Promise<unknown>[] = [];
  async function remove(): Promise<void> {
    stop.abort();
    await Promise.all(programs);
    removeFolder(folder);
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
