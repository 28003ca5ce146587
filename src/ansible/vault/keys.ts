import { pbkdf2, pbkdf2Sync } from "node:crypto";
import { promisify } from "node:util";

export const ITERATIONS = 10_000;
export const KEY_BYTES = 80;

export interface KeySource<Bytes = Buffer> {
  readonly password: Bytes;
  readonly salt: Bytes;
}

/** Deriving takes milliseconds by design, and a comparison meets each salt on both of its sides. */
const derivedKeys = new Map<string, Buffer>();
const derivations = new Map<string, Promise<unknown>>();
/** Each gives its key if another thread has derived it by now. */
const expected = new Map<string, () => Buffer | undefined>();
const pbkdf2Async = promisify(pbkdf2);
const idOf = ({ password, salt }: KeySource): string => `${salt.toString("hex")} ${password.toString("hex")}`;

export function deriveKeys(password: Buffer, salt: Buffer): { key: Buffer; macKey: Buffer; counter: Buffer } {
  const id = idOf({ password, salt });
  const derived =
    derivedKeys.get(id) ?? expected.get(id)?.() ?? pbkdf2Sync(password, salt, ITERATIONS, KEY_BYTES, "sha256");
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

/** Those of the sources that nobody has started on, once each. */
export function notStarted(sources: readonly KeySource[]): KeySource[] {
  const byId = new Map(sources.map((source) => [idOf(source), source]));
  return [...byId].flatMap(([id, source]) => (derivedKeys.has(id) || expected.has(id) ? [] : source));
}

export function expectKey(source: KeySource, tryTake: () => Buffer | undefined): void {
  expected.set(idOf(source), tryTake);
}
