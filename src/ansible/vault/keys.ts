import { pbkdf2, pbkdf2Sync } from "node:crypto";
import { promisify } from "node:util";

const ITERATIONS = 10_000;
const KEY_BYTES = 80;

export interface KeySource {
  readonly password: Buffer;
  readonly salt: Buffer;
}

/** Deriving takes milliseconds by design, and a comparison meets each salt on both of its sides. */
const derivedKeys = new Map<string, Buffer>();
const derivations = new Map<string, Promise<unknown>>();
const pbkdf2Async = promisify(pbkdf2);
const idOf = ({ password, salt }: KeySource): string => `${salt.toString("hex")} ${password.toString("hex")}`;

export function deriveKeys(password: Buffer, salt: Buffer): { key: Buffer; macKey: Buffer; counter: Buffer } {
  const id = idOf({ password, salt });
  const derived = derivedKeys.get(id) ?? pbkdf2Sync(password, salt, ITERATIONS, KEY_BYTES, "sha256");
  derivedKeys.set(id, derived);
  return { key: derived.subarray(0, 32), macKey: derived.subarray(32, 64), counter: derived.subarray(64) };
}

/** Derives on the thread pool a key that will be needed. Node does not end before the pool has. */
export async function deriveKeysAhead(source: KeySource): Promise<void> {
  const id = idOf(source);
  if (!derivedKeys.has(id) && !derivations.has(id)) {
    const derivation = pbkdf2Async(source.password, source.salt, ITERATIONS, KEY_BYTES, "sha256");
    derivations.set(
      id,
      derivation.then((derived) => derivedKeys.set(id, derived)),
    );
  }
  await derivations.get(id);
}
