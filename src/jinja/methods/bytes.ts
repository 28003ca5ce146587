import { domainToASCII } from "node:url";
import { fail } from "../errors.ts";
import { escapeCodePoint } from "../values/text.ts";
import { Tuple, type Value } from "../values/value.ts";
import { type Method, type MethodTable, method, textArgument } from "./method.ts";

type Codec = "utf8" | "ascii" | "latin1" | "utf16" | "utf16le" | "utf16be";

const CODECS: ReadonlyMap<string, Codec> = new Map([
  ["utf8", "utf8"],
  ["ascii", "ascii"],
  ["usascii", "ascii"],
  ["latin1", "latin1"],
  ["iso88591", "latin1"],
  ["utf16", "utf16"],
  ["utf16le", "utf16le"],
  ["utf16be", "utf16be"],
]);

function codecOf(encoding: Value): Codec {
  const name = textArgument(encoding);
  return (
    CODECS.get(name.toLowerCase().replace(/[-_ ]/g, "")) ??
    fail(`the encoding '${name}' is not supported`, "use utf-8, utf-16, ascii or latin-1")
  );
}

function substitute(character: string, errors: Value): string {
  switch (errors) {
    case "ignore":
      return "";
    case "replace":
      return "?";
    case "backslashreplace":
      return escapeCodePoint(character);
    case "xmlcharrefreplace":
      return `&#${character.codePointAt(0)};`;
    default:
      return fail(`cannot encode the character '${escapeCodePoint(character)}'`);
  }
}

/** Python follows IDNA 2003, which leaves an ASCII label as it is and writes ß as ss. */
function encodeDomain(domain: string): string {
  return domain.replace(/[^.]+/g, (label) =>
    /^[ -~]+$/.test(label)
      ? label
      : domainToASCII(label.replaceAll("ß", "ss").replaceAll("ς", "σ")) || fail("this is not a valid domain name"),
  );
}

/** Python's `text.encode(encoding, errors)`. */
export function encodeText(text: string, encoding: Value, errors: Value = "strict"): Uint8Array {
  if (encoding === "idna") return Buffer.from(encodeDomain(text));
  const codec = codecOf(encoding);
  if (codec === "utf8") return Buffer.from(text);
  if (codec === "utf16be") return Buffer.from(text, "utf16le").swap16();
  if (codec === "utf16" || codec === "utf16le")
    return Buffer.from(codec === "utf16" ? `\ufeff${text}` : text, "utf16le");
  const outside = codec === "ascii" ? /[\x80-\u{10ffff}]/gu : /[\u0100-\u{10ffff}]/gu;
  return Buffer.from(
    text.replace(outside, (character) => substitute(character, errors)),
    "latin1",
  );
}

/** Python's `bytes.decode(encoding, errors)`. */
export function decodeBytes(bytes: Uint8Array, encoding: Value = "utf-8", errors: Value = "strict"): string {
  const codec = codecOf(encoding);
  const latin1 = Buffer.from(bytes).toString("latin1");
  if (codec === "latin1") return latin1;
  const bigEndian = codec === "utf16be" || (codec === "utf16" && latin1.startsWith("\xfe\xff"));
  const label = codec === "utf8" ? "utf-8" : bigEndian ? "utf-16be" : "utf-16le";
  const lenient = errors === "ignore" || errors === "replace";
  try {
    const text =
      codec === "ascii"
        ? latin1.replace(/[\x80-\xff]/g, () => (lenient ? "\ufffd" : fail("not ASCII")))
        : new TextDecoder(label, { fatal: !lenient, ignoreBOM: codec !== "utf16" }).decode(bytes);
    return errors === "ignore" ? text.replaceAll("\ufffd", "") : text;
  } catch {
    return fail(`these bytes are not valid ${textArgument(encoding)}`);
  }
}

export const BYTES_METHODS: MethodTable<Uint8Array> = {
  decode: method("encoding?, errors?", decodeBytes),
  hex: method("sep?", (bytes, separator = "") =>
    Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(textArgument(separator)),
  ),
};

/** The methods of text that do the same to bytes, when each byte is taken as a character. */
const SHARED_WITH_TEXT =
  /^(r?split|r?partition|r?find|r?index|count|replace|join|startswith|endswith|remove(pre|suf)fix|[lr]?strip|splitlines|upper|lower)$/;

/** Converts each string, or each run of bytes, inside a value. */
function mapLeaves(value: Value, convert: (leaf: Value) => Value): Value {
  if (value instanceof Tuple) return new Tuple(value.items.map((item) => mapLeaves(item, convert)));
  return Array.isArray(value) ? value.map((item) => mapLeaves(item, convert)) : convert(value);
}

// Bytes past ASCII go to a private area, where no method takes them for letters or white space.
const PRIVATE_AREA = 0xe000;

function asText(leaf: Value): Value {
  if (typeof leaf === "string") fail("a bytes-like object is required, not 'str'");
  if (!(leaf instanceof Uint8Array)) return leaf;
  return Array.from(leaf, (byte) => String.fromCharCode(byte < 0x80 ? byte : PRIVATE_AREA + byte)).join("");
}

const asBytes = (leaf: Value): Value => (typeof leaf === "string" ? Buffer.from(leaf, "latin1") : leaf);

export function onBytes(name: string, { signature, run }: Method<string>): Method | undefined {
  if (!SHARED_WITH_TEXT.test(name)) return undefined;
  return {
    signature,
    run: (bytes, bound) =>
      mapLeaves(
        run(asText(bytes) as string, { ...bound, args: bound.args.map((arg) => mapLeaves(arg, asText)) }),
        asBytes,
      ),
  };
}
