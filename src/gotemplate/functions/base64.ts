import { fn } from "../go/signature.ts";
import { BYTES, TEXT } from "./convert.ts";

/** Either alphabet will do, but unlike Node, Go wants the padding and takes no stray character. */
function decodeBase64(wrapped: string): Buffer {
  const text = wrapped.replace(/[\r\n]/g, "");
  if (text.length % 4 !== 0 || !/^([a-z\d+/]*|[\w-]*)={0,2}$/i.test(text)) throw new Error("the text is not base64");
  return Buffer.from(text, "base64");
}

export const base64 = {
  Encode: fn([BYTES], (bytes) => bytes.toString("base64")),
  Decode: fn([TEXT], (text) => decodeBase64(text).toString("latin1")),
  DecodeBytes: fn([TEXT], decodeBase64),
};
