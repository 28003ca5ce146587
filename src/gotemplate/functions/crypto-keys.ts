import {
  constants,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  privateDecrypt,
  publicEncrypt,
} from "node:crypto";
import { ANY, fn, STRING, variadic } from "../go/signature.ts";
import type { GoFunction, Members, Value } from "../go/values.ts";
import { BYTES, TEXT, toCount } from "./convert.ts";

const pem = (key: KeyObject, type: "pkcs1" | "pkcs8" | "sec1" | "spki"): string =>
  String(key.export({ type, format: "pem" }));

function publicKeyOf(kind: string): GoFunction {
  return fn([STRING], (text) => {
    const key = createPrivateKey(text);
    if (key.asymmetricKeyType !== kind) throw new Error(`this is not an ${kind} key`);
    return pem(createPublicKey(key), "spki");
  });
}

function generateRsa([size = 4096n]: Value[]): string {
  const modulusLength = toCount(size);
  if (modulusLength < 2048 || modulusLength > 8192) throw new Error("the size must be from 2048 to 8192 bits");
  return pem(generateKeyPairSync("rsa", { modulusLength }).privateKey, "pkcs1");
}

function generateEcdsa([curve = "P256"]: string[]): string {
  const [, bits] = /^P-?(224|256|384|521)$/i.exec(curve) ?? [];
  if (!bits) throw new Error("the curve must be P-224, P-256, P-384 or P-521");
  return pem(generateKeyPairSync("ec", { namedCurve: `P-${bits}` }).privateKey, "sec1");
}

/** What comes before the 32 bytes of the seed in a PKCS #8 Ed25519 key. */
const ED25519_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");

function ed25519FromSeed(encoding: string, text: string): string {
  if (encoding !== "hex" && encoding !== "base64") throw new Error("the encoding must be hex or base64");
  const seed = Buffer.from(text, encoding);
  if (seed.length !== 32) throw new Error("the seed must be 32 bytes");
  return pem(createPrivateKey({ key: Buffer.concat([ED25519_HEADER, seed]), format: "der", type: "pkcs8" }), "pkcs8");
}

/** Node no longer removes PKCS #1 v1.5 padding, because a server that does so leaks timing. A build has no such peer. */
function decryptRsa(key: string, input: Buffer): Buffer {
  const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, input);
  const separator = block.indexOf(0, 2);
  if (block.readUint16BE(0) !== 2 || separator < 10) throw new Error("the key does not fit");
  return block.subarray(separator + 1);
}

export const keyFunctions: Members = {
  RSAGenerateKey: variadic([], ANY, generateRsa, { most: 1 }),
  RSADerivePublicKey: publicKeyOf("rsa"),
  RSAEncrypt: fn([STRING, BYTES], (key, input) => publicEncrypt({ key, padding: constants.RSA_PKCS1_PADDING }, input)),
  RSADecrypt: fn([STRING, BYTES], (key, input) => decryptRsa(key, input).toString("latin1")),
  RSADecryptBytes: fn([STRING, BYTES], decryptRsa),
  ECDSAGenerateKey: variadic([], TEXT, generateEcdsa, { most: 1 }),
  ECDSADerivePublicKey: publicKeyOf("ec"),
  Ed25519GenerateKey: () => pem(generateKeyPairSync("ed25519").privateKey, "pkcs8"),
  Ed25519GenerateKeyFromSeed: fn([STRING, STRING], ed25519FromSeed),
  Ed25519DerivePublicKey: publicKeyOf("ed25519"),
};
