// A host's file as text, and back, with no byte lost.
import { isUtf8 } from "node:buffer";

const BYTE_BASE = 0xdc00;

/** A byte that is not UTF-8 becomes a lone surrogate, as in Python, so that an edit elsewhere in the file keeps it. */
export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString("latin1")
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (piece) => {
      const part = Buffer.from(piece, "latin1");
      return isUtf8(part) ? part.toString() : String.fromCharCode(...[...part].map((byte) => BYTE_BASE + byte));
    });
}

export function encode(text: string): Buffer {
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) =>
      Buffer.from(index % 2 ? Uint8Array.of(part.charCodeAt(0) - BYTE_BASE) : Buffer.from(part)),
    ),
  );
}
