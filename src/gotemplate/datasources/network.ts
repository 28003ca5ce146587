import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../environment.ts";

const ATTEMPTS = 3;
const FIRST_PAUSE_MS = 250;
const DEFAULT_TIMEOUT_SECONDS = 30;

/** A failure that another attempt may not meet: a lost connection, a time-out, a busy server. */
export class TransientError extends Error {}

/** How long one attempt may take. */
export function timeoutMsOf({ SPECWAVE_SOURCE_TIMEOUT: setting }: Environment): number {
  const seconds = setting ? Number(setting.replace(/s$/, "")) : DEFAULT_TIMEOUT_SECONDS;
  if (!(seconds > 0 && seconds <= 86400)) throw new Error("SPECWAVE_SOURCE_TIMEOUT must be a number of seconds");
  return Math.ceil(seconds * 1000);
}

export function timedOut(timeoutMs: number): TransientError {
  return new TransientError(`no answer in ${timeoutMs / 1000} s (SPECWAVE_SOURCE_TIMEOUT sets this)`);
}

export async function withRetries<T>(attempt: () => Promise<T>, attempts = ATTEMPTS): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TransientError) || attempts === 1) throw error;
      if (count === attempts) throw new Error(`${error.message}, after ${attempts} attempts`);
    }
    await sleep(FIRST_PAUSE_MS * 4 ** (count - 1));
  }
}

export const basicAuthorization = (username: string, password: string): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
