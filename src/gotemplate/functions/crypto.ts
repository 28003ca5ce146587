import { createCipheriv, createDecipheriv, createHash, pbkdf2Sync, randomBytes } from "node:crypto";
import { bufferOf, decode } from "../go/bytes.ts";
import { ANY, fn, optionsThenInput, STRING, variadic } from "../go/signature.ts";
import type { GoFunction, Members, Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { BYTES, toBytes, toCount, toText } from "./convert.ts";
import { keyFunctions } from "./crypto-keys.ts";

const HASHES = ["SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512_224", "SHA512_256"];

function hashFunctions(name: string): [string, GoFunction][] {
  const digest = (bytes: Buffer): Buffer => createHash(name.replace("_", "-")).update(bytes).digest();
  return [
    [name, fn([BYTES], (bytes) => digest(bytes).toString("hex"))],
    [`${name}Bytes`, fn([BYTES], digest)],
  ];
}

function deriveKey(password: Buffer, salt: Buffer, rounds: number, length: number, hash = "SHA1"): string {
  const name = hash.replace("SHA-", "SHA").replace(/[/-]/, "_");
  if (!HASHES.includes(name)) throw new Error(`unknown hash ${decode(hash)}`);
  checkLimit("steps", (rounds * length) / 256);
  return pbkdf2Sync(password, salt, Math.max(1, rounds), length, name.replace("_", "-")).toString("hex");
}

const BCRYPT = { leastCost: 4, defaultCost: 10, mostCost: 16, mostBytes: 72 };

async function bcrypt([option = 0n]: Value[], input: Value): Promise<string> {
  const cost = toCount(option) < BCRYPT.leastCost ? BCRYPT.defaultCost : toCount(option);
  if (cost > BCRYPT.mostCost) throw new Error(`the cost can be ${BCRYPT.mostCost} at most`);
  if (toText(input).length > BCRYPT.mostBytes) throw new Error(`the password is over ${BCRYPT.mostBytes} bytes`);
  const { genSalt, hash } = await import("bcryptjs");
  return hash(decode(toText(input)), (await genSalt(cost)).replace("$2b$", "$2a$"));
}

const AES_BLOCK = 16;

/** Takes a key, perhaps its size in bits, and the input. The key is cut or padded with zeros to that size. */
function aes(run: (cipher: string, key: Buffer, input: Buffer) => Value): GoFunction {
  const call = (secret: string, rest: Value[]): Value => {
    const [input = null, size = 256n] = rest.toReversed();
    const bits = toCount(size);
    if (![128, 192, 256].includes(bits)) throw new Error("the key size must be 128, 192 or 256");
    return run(`aes-${bits}-cbc`, bufferOf(secret.padEnd(bits / 8, "\0").slice(0, bits / 8)), toBytes(input));
  };
  return variadic([STRING], ANY, call, { least: 1, most: 2 });
}

function encrypt(cipher: string, key: Buffer, input: Buffer): Buffer {
  if (input.length === 0) return input;
  const iv = randomBytes(AES_BLOCK);
  const stream = createCipheriv(cipher, key, iv);
  return Buffer.concat([iv, stream.update(input), stream.final()]);
}

function decrypt(cipher: string, key: Buffer, input: Buffer): Buffer {
  if (input.length === 0) return input;
  const stream = createDecipheriv(cipher, key, input.subarray(0, AES_BLOCK));
  return Buffer.concat([stream.update(input.subarray(AES_BLOCK)), stream.final()]);
}

export const crypto: Members = {
  ...Object.fromEntries(HASHES.flatMap(hashFunctions)),
  ...keyFunctions,
  PBKDF2: variadic([BYTES, BYTES, ANY, ANY], STRING, (password, salt, rounds, length, [hash]) =>
    deriveKey(password, salt, toCount(rounds), toCount(length), hash),
  ),
  WPAPSK: fn([BYTES, BYTES], (network, password) => deriveKey(password, network, 4096, 32)),
  Bcrypt: optionsThenInput(bcrypt),
  EncryptAES: aes(encrypt),
  DecryptAESBytes: aes(decrypt),
  DecryptAES: aes((cipher, key, input) => decrypt(cipher, key, input).toString("latin1")),
};
