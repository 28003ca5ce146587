import { createHash, createHmac } from "node:crypto";
import type { KeySource } from "../keys.ts";

// PBKDF2-HMAC-SHA256 is a chain of hashes for each 32 bytes of a key, and a vault's key has three. OpenSSL follows one
// chain at a time. This follows four, in the lanes of a vector. scripts/sha256-lanes.ts has the loop.

const LANES = 4;
const DIGEST = 32;
export const WORD = 4 * LANES;

// Where each run of words starts in the loop's memory.
export const BLOCK = 0;
export const CONSTANTS = 64 * WORD;
export const INNER = 128 * WORD;
export const OUTER = 136 * WORD;
export const SUM = 144 * WORD;

/** What scripts/sha256-lanes.ts exports. */
interface Loop {
  readonly memory: { readonly buffer: ArrayBuffer };
  compress(state: number): void;
  iterate(count: number): void;
}

interface Chain extends KeySource<Uint8Array> {
  /** From 1. */
  readonly number: number;
}

/** SHA-256's constants: the first 32 bits of the fractions of the primes' roots. */
function fractions(count: number, root: (prime: number) => number): Buffer {
  const primes: number[] = [];
  for (let next = 2; primes.length < count; next++) if (primes.every((prime) => next % prime)) primes.push(next);
  const words = Buffer.alloc(4 * count);
  primes.forEach((prime, index) => void words.writeUInt32BE(Math.floor((root(prime) % 1) * 2 ** 32), 4 * index));
  return words;
}

function paddedKey(password: Uint8Array, pad: number): Buffer {
  const block = Buffer.alloc(64, pad);
  const key = password.length > 64 ? createHash("sha256").update(password).digest() : password;
  block.set(key.map((byte) => byte ^ pad));
  return block;
}

/** What ends a message of a key's block and a digest: a set bit, and the length of 768 bits. */
const PADDING = Buffer.from(`80${"0300".padStart(62, "0")}`, "hex");

class Lanes {
  private readonly memory: DataView;
  private readonly initial = fractions(8, Math.sqrt);

  constructor(private readonly loop: Loop) {
    this.memory = new DataView(loop.memory.buffer);
    const constants = fractions(64, Math.cbrt);
    for (let lane = 0; lane < LANES; lane++) this.write(CONSTANTS, lane, constants);
  }

  /** Gives each source's key, in order, as soon as it is whole. */
  *derive(sources: readonly KeySource<Uint8Array>[], iterations: number, length: number): Generator<Buffer> {
    const perKey = Math.ceil(length / DIGEST);
    const chains = sources.flatMap((source) =>
      Array.from({ length: perKey }, (_, index) => ({ ...source, number: index + 1 })),
    );
    const parts: Buffer[] = [];
    for (let start = 0; start < chains.length; start += LANES) {
      parts.push(...this.follow(chains.slice(start, start + LANES), iterations));
      while (parts.length >= perKey) yield Buffer.concat(parts.splice(0, perKey), length);
    }
  }

  private follow(chains: readonly Chain[], iterations: number): Buffer[] {
    this.absorbKeys(chains, INNER, 0x36);
    this.absorbKeys(chains, OUTER, 0x5c);
    chains.forEach(({ password, salt, number }, lane) => {
      const suffix = Buffer.alloc(4);
      suffix.writeUInt32BE(number);
      const first = createHmac("sha256", password).update(salt).update(suffix).digest();
      this.write(SUM, lane, first);
      this.write(BLOCK, lane, Buffer.concat([first, PADDING]));
    });
    if (iterations > 1) this.loop.iterate(iterations - 1);
    return chains.map((_, lane) => this.read(SUM, lane));
  }

  /** Each of HMAC's two hashes starts with the same block every time, so the state after it is kept. */
  private absorbKeys(chains: readonly Chain[], state: number, pad: number): void {
    chains.forEach(({ password }, lane) => {
      this.write(state, lane, this.initial);
      this.write(BLOCK, lane, paddedKey(password, pad));
    });
    this.loop.compress(state);
    chains.forEach((_, lane) => void this.write(state, lane, this.read(BLOCK, lane)));
  }

  // SHA-256's words are big-endian, and WebAssembly's little-endian.
  private write(start: number, lane: number, bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at += 4)
      this.memory.setUint32(start + at * LANES + 4 * lane, bytes.readUInt32BE(at), true);
  }

  private read(start: number, lane: number): Buffer {
    const digest = Buffer.alloc(DIGEST);
    for (let at = 0; at < DIGEST; at += 4)
      digest.writeUInt32BE(this.memory.getUint32(start + at * LANES + 4 * lane, true), at);
    return digest;
  }
}

/** Node's types leave WebAssembly to the browser's. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object) => { readonly exports: Loop };
};

export const loadLanes = (code: Uint8Array): Lanes =>
  new Lanes(new WebAssembly.Instance(new WebAssembly.Module(code)).exports);
