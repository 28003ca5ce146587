import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../../core/errors.ts";
import { packageRoot } from "../../../core/install.ts";
import { log } from "../../../core/log.ts";

export const giveUp = (error: unknown): void => log.debug(`vault keys are not derived ahead: ${messageOf(error)}`);

let spare: Worker | undefined;

function startThread(): Worker {
  const dist = join(packageRoot(), "dist");
  // It loads none of the user's hooks, and prints nothing.
  const quiet = { execArgv: [], env: {}, stdout: true, stderr: true };
  const thread = new Worker(join(dist, "key-thread.cjs"), { workerData: join(dist, "sha256-lanes.wasm"), ...quiet });
  thread.on("error", giveUp).unref();
  return thread;
}

/** A thread is ready only after about ten keys' time, so one may start before any is known. */
export function startSpareThread(): void {
  try {
    spare ??= startThread();
  } catch (error) {
    giveUp(error);
  }
}

/** A thread that waits for its one job. */
export function takeThread(): Worker {
  const thread = spare ?? startThread();
  spare = undefined;
  return thread;
}
