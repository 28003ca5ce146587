// The program of a thread that spare.ts starts. Its data is the file that `loadLanes` needs.
import { pbkdf2Sync } from "node:crypto";
import { readFileSync } from "node:fs";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { ITERATIONS, KEY_BYTES, type KeySource } from "../keys.ts";
import { loadLanes } from "./lanes.ts";

export interface Job {
  readonly sources: readonly KeySource<Uint8Array>[];
  /** Gets each source's key, in order. */
  readonly port: MessagePort;
}

const lanes = loadLanes(readFileSync(workerData));

parentPort?.once("message", ({ sources, port }: Job) => {
  // A wrong key would pass for a wrong password, so every lane must first agree with OpenSSL on this machine.
  const trials = sources.slice(0, 2);
  const keys = [...lanes.derive(trials, 3, KEY_BYTES)];
  const agrees = ({ password, salt }: KeySource<Uint8Array>, index: number): boolean =>
    keys[index]?.equals(pbkdf2Sync(password, salt, 3, KEY_BYTES, "sha256")) === true;
  if (!trials.every(agrees)) throw new Error("its keys differ from OpenSSL's");

  for (const key of lanes.derive(sources, ITERATIONS, KEY_BYTES)) port.postMessage(new Uint8Array(key));
});
