import { isUtf8 } from "node:buffer";
import { createHash, hash } from "node:crypto";
import { type AnsibleVersion, type Builtin, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { decodeBytes, encodeText } from "../../jinja/methods/bytes.ts";
import { BinaryText } from "../../jinja/values/binary-text.ts";
import { str } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

const UUID_NAMESPACE = "361E6D51-FAEC-444A-9079-341386DA8E2E";

/** hashlib's names that Node spells otherwise. */
const HASH_NAMES = new Map(Object.entries({ blake2b: "blake2b512", blake2s: "blake2s256" }));
const HASHES =
  /^(?:md5|sha-?(?:1|224|256|384|512)|sha3-(?:224|256|384|512)|sha512-(?:224|256)|blake2b512|blake2s256|ripemd160|sm3)$/;

const namesUtf8 = (encoding: Value): boolean => /^utf[-_]?8$/i.test(needText(encoding, "the encoding"));

function bytesOf(value: Value): Buffer {
  if (value instanceof BinaryText) return Buffer.from(value.bytes);
  return value instanceof Uint8Array ? Buffer.from(value) : Buffer.from(str(value));
}

function textOf(bytes: Buffer, encoding: Value): Value {
  return namesUtf8(encoding) && !isUtf8(bytes) ? new BinaryText(bytes) : decodeBytes(bytes, encoding);
}

function hexDigest(value: Value, hashType: string): string {
  const name = HASH_NAMES.get(hashType) ?? hashType.toLowerCase().replace("_", "-");
  if (!HASHES.test(name)) fail(`unsupported hash type ${hashType}`);
  return hash(name, bytesOf(value));
}

function encodeBase64(value: Value, encoding: Value, urlSafe: boolean): string {
  const bytes = value instanceof Uint8Array || namesUtf8(encoding) ? value : encodeText(str(value), encoding);
  const text = bytesOf(bytes).toString("base64");
  return urlSafe ? text.replaceAll("+", "-").replaceAll("/", "_") : text;
}

/** As Python's lenient decoder: other characters are skipped, and in 3.11 complete padding ends the data. */
function decodeBase64(text: string, urlSafe: boolean, release: AnsibleVersion): Buffer {
  let digits = "";
  let padding = 0;
  const isPadded = (): boolean => digits.length % 4 >= 2 && (digits.length % 4) + padding >= 4;
  for (const [run] of text.matchAll(urlSafe ? /[\w+/-]+|=/g : /[A-Za-z\d+/]+|=/g)) {
    padding = run === "=" ? padding + 1 : 0;
    if (run !== "=") digits += run;
    else if (release === "2.16" && isPadded()) break;
  }
  return digits.length % 4 === 0 || isPadded()
    ? Buffer.from(digits, "base64")
    : fail("the text is not base64: incorrect padding");
}

function toUuid(name: Value, namespace: string): string {
  const digits = namespace.replace(/urn:|uuid:|[{}-]/g, "");
  if (!/^[\da-f]{32}$/i.test(digits)) fail(`the namespace '${namespace}' is not a UUID`);
  const bytes = createHash("sha1").update(Buffer.from(digits, "hex")).update(bytesOf(name)).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

const digestFilter = (hashType: string): Builtin => builtin("", (_, input) => hexDigest(input, hashType));

export const ENCODING_FILTERS: BuiltinTable = {
  b64encode: builtin("encoding?, urlsafe?", (_, input, encoding = "utf-8", urlSafe = false) =>
    encodeBase64(input, encoding, truthy(urlSafe)),
  ),
  b64decode: builtin("encoding?, urlsafe?", ({ release }, input, encoding = "utf-8", urlSafe = false) =>
    textOf(decodeBase64(bytesOf(input).toString(), truthy(urlSafe), release), encoding),
  ),
  hash: builtin("hashtype?", (_, input, hashType = "sha1") => hexDigest(input, needText(hashType, "the hash type"))),
  checksum: digestFilter("sha1"),
  sha1: digestFilter("sha1"),
  md5: digestFilter("md5"),
  to_uuid: builtin("namespace?", (_, input, namespace = UUID_NAMESPACE) =>
    toUuid(input, needText(namespace, "the namespace")),
  ),
};
