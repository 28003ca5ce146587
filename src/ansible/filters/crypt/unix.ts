// The crypt(3) schemes `$1$`, `$5$` and `$6$`.
import { hash } from "node:crypto";

const ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const IMPLIED_ROUNDS = 5000;

const digestOf = (algorithm: string, ...parts: Buffer[]): Buffer => hash(algorithm, Buffer.concat(parts), "buffer");
const stretch = (bytes: Buffer, length: number): Buffer => Buffer.alloc(length, bytes);

/** For each bit of the password's length, lowest first, one of two byte strings. */
function byLengthBits(length: number, one: Buffer, zero: Buffer): Buffer[] {
  const parts: Buffer[] = [];
  for (let rest = length; rest > 0; rest >>= 1) parts.push(rest & 1 ? one : zero);
  return parts;
}

function stir(algorithm: string, start: Buffer, password: Buffer, salt: Buffer, rounds: number): Buffer {
  const nothing = Buffer.alloc(0);
  // The input of a round depends on its number only through 2, 3 and 7, so 42 buffers serve them all.
  const inputs = Array.from({ length: 42 }, (_, round) => {
    const middle = [round % 3 ? salt : nothing, round % 7 ? password : nothing];
    return Buffer.concat(round % 2 ? [password, ...middle, start] : [start, ...middle, password]);
  });
  let digest = start.toString("binary");
  for (let round = 0; round < rounds; round++) {
    const input = inputs[round % 42] ?? nothing;
    input.write(digest, round % 2 ? input.length - start.length : 0, "binary");
    digest = hash(algorithm, input, "binary");
  }
  return Buffer.from(digest, "binary");
}

/** Each group of byte positions becomes one number, written from its lowest six bits up. */
function encode(digest: Buffer, groups: readonly (readonly number[])[]): string {
  let text = "";
  for (const group of groups) {
    const value = group.reduce((sum, position) => (sum << 8) | digest.readUInt8(position), 0);
    for (let digit = 0; digit <= group.length; digit++) text += ALPHABET[(value >> (6 * digit)) & 63];
  }
  return text;
}

/** Triples of positions a third of the digest apart, each rotated `turn` further than the last. */
function interleaved(count: number, turn: number): number[][] {
  return Array.from({ length: count }, (_, first) =>
    [0, 1, 2].map((nth) => first + count * ((nth + first * turn) % 3)),
  );
}

export function md5Crypt(password: Buffer, saltText: string, magic: string): string {
  const salt = Buffer.from(saltText);
  const alternate = stretch(digestOf("md5", password, salt, password), password.length);
  const bits = byLengthBits(password.length, Buffer.alloc(1), password.subarray(0, 1));
  const start = digestOf("md5", password, Buffer.from(magic), salt, alternate, ...bits);
  const groups = [[0, 6, 12], [1, 7, 13], [2, 8, 14], [3, 9, 15], [4, 10, 5], [11]];
  return `${magic}${saltText}$${encode(stir("md5", start, password, salt, 1000), groups)}`;
}

export function shaCrypt(algorithm: "sha256" | "sha512", password: Buffer, saltText: string, rounds: number): string {
  const salt = Buffer.from(saltText);
  const alternate = digestOf(algorithm, password, salt, password);
  const bits = byLengthBits(password.length, alternate, password);
  const start = digestOf(algorithm, password, salt, stretch(alternate, password.length), ...bits);
  const derive = (bytes: Buffer, times: number): Buffer =>
    stretch(digestOf(algorithm, stretch(bytes, bytes.length * times)), bytes.length);
  const digest = stir(
    algorithm,
    start,
    derive(password, password.length),
    derive(salt, 16 + start.readUInt8(0)),
    rounds,
  );
  const groups = algorithm === "sha256" ? [...interleaved(10, 2), [31, 30]] : [...interleaved(21, 1), [63]];
  const setting = rounds === IMPLIED_ROUNDS ? "" : `rounds=${rounds}$`;
  return `$${algorithm === "sha256" ? 5 : 6}$${setting}${saltText}$${encode(digest, groups)}`;
}
