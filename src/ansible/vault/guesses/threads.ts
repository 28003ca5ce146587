import { availableParallelism } from "node:os";
import { MessageChannel, receiveMessageOnPort, type Worker } from "node:worker_threads";
import { expectKey, type KeySource, notStarted } from "../keys.ts";
import { giveUp, takeThread } from "./spare.ts";
import type { Job } from "./thread.ts";

/** Starting a thread costs its starter about as much as deriving two keys. */
const FEWEST_KEYS = 3;
const KEYS_PER_THREAD = 32;
const MOST_THREADS = 4;

function handOver(sources: readonly KeySource[]): Worker {
  const { port1: own, port2: port } = new MessageChannel();
  const thread = takeThread();
  thread.postMessage({ sources, port } satisfies Job, [port]);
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
    return Array.from({ length: count }, (_, own) => handOver(sources.filter((_, index) => index % count === own)));
  } catch (error) {
    giveUp(error);
    return [];
  }
}
