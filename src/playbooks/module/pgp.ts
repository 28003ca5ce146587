import { createHash } from "node:crypto";
import { fail } from "./define.ts";

const PUBLIC_KEY = 6;

/** The fingerprints of the primary keys in an OpenPGP file, armoured or not. The host need not have gpg. */
export function fingerprintsOf(file: Buffer): string[] {
  const armoured = [
    ...file.toString("latin1").matchAll(/-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)(?:^=.{4}\s*)?^-----END/gms),
  ];
  const blocks = armoured.map(([, text = ""]) => Buffer.from(text.replace(/^.*: .*$/gm, ""), "base64"));
  const bytes = blocks.length > 0 ? Buffer.concat(blocks) : file;
  const found: string[] = [];
  for (let at = 0; at + 6 < bytes.length && (bytes[at] ?? 0) & 0x80; ) {
    const [head = 0, first = 0, second = 0] = bytes.subarray(at);
    const isNew = Boolean(head & 0x40);
    const width = isNew ? (first < 192 ? 1 : first < 255 ? 2 : 5) : 2 ** (head & 3);
    const length = !isNew
      ? bytes.readUIntBE(at + 1, Math.min(width, 4))
      : width === 1
        ? first
        : width === 2
          ? ((first - 192) << 8) + second + 192
          : bytes.readUInt32BE(at + 2);
    const body = bytes.subarray(at + 1 + width, at + 1 + width + length);
    if ((isNew ? head & 0x3f : (head >> 2) & 15) === PUBLIC_KEY) {
      found.push(
        createHash("sha1")
          .update(Buffer.of(0x99, length >> 8, length & 255))
          .update(body)
          .digest("hex")
          .toUpperCase(),
      );
    }
    at += 1 + width + length;
  }
  return found.length > 0 ? found : fail("this is no OpenPGP public key");
}

export const keyId = (written: string): string => written.replace(/^0x|\s/gi, "").toUpperCase();
