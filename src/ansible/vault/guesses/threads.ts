import { availableParallelism } from "node:os";
import { join } from "node:path";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { messageOf } from "../../../core/errors.ts";
import { packageRoot } from "../../../core/install.ts";
import { log } from "../../../core/log.ts";
import { expectKey, type KeySource, notStarted } from "../keys.ts";
import type { Job } from "./thread.ts";

/** Starting a thread costs about as much as deriving two keys. */
const FEWEST_KEYS = 3;
const KEYS_PER_THREAD = 32;
const MOST_THREADS = 4;

const giveUp = (error: unknown): void => log.debug(`vault keys are not derived ahead: ${messageOf(error)}`);

function startThread(sources: readonly KeySource[]): Worker {
  const dist = join(packageRoot(), "dist");
  const { port1: own, port2: port } = new MessageChannel();
  const workerData: Job = { sources, loop: join(dist, "sha256-lanes.wasm"), port };
  // It loads none of the user's hooks, and prints nothing.
  const quiet = { execArgv: [], env: {}, stdout: true, stderr: true };
  const thread = new Worker(join(dist, "key-thread.cjs"), { workerData, transferList: [port], ...quiet });
  thread.on("error", giveUp).unref();
  const keys: Buffer[] = [];
  const tryTake = (index: number): Buffer | undefined => {
    for (let next = receiveMessageOnPort(own); next; next = receiveMessageOnPort(own))
      keys.push(Buffer.from(next.message));
    return keys[index];
  };
  sources.forEach((source, index) => void expectKey(source, () => tryTake(index)));
  return thread;
}

/**
 * Has other threads derive keys that may be needed, in this order. Nothing waits for them, not even the end of the
 * process: a key that is not ready when it is needed is derived there and then.
 */
export function deriveGuesses(guesses: readonly KeySource[]): Worker[] {
  const sources = notStarted(guesses);
  if (sources.length < FEWEST_KEYS) return [];
  const spareCores = Math.max(1, availableParallelism() - 1);
  const count = Math.min(MOST_THREADS, spareCores, Math.ceil(sources.length / KEYS_PER_THREAD));
  try {
    return Array.from({ length: count }, (_, own) => startThread(sources.filter((_, index) => index % count === own)));
  } catch (error) {
    giveUp(error);
    return [];
  }
}
