import { MASK, type MarkedText } from "./secret.ts";

// Secrecy travels with values. This is the second line of defence, for text that other programs print.

/** Masking anything shorter would mostly hit innocent text. */
const SHORTEST = 4;
/** The sizes of password that are also looked for inside other base64. What is longer gets wrapped, and would not match. */
const EMBEDDED_BYTES = { least: 8, most: 256 };
const known = new Set<string>();
const embedded = new Set<string>();
let patterns: RegExp[] | undefined;

/** In base64 of a longer text, such as `user:password`, a value shows in one of three ways, by where it starts. */
function base64Middles(bytes: Buffer): string[] {
  if (bytes.length < EMBEDDED_BYTES.least || bytes.length > EMBEDDED_BYTES.most) return [];
  return [0, 1, 2].map((start) => bytes.toString("base64", start, bytes.length - ((bytes.length - start) % 3)));
}

/** Has `redact` mask this value from now on, also line by line and in its common encodings. */
export function rememberSecret(value: string): void {
  if (known.has(value) || value.trim().length < SHORTEST) return;
  const bytes = Buffer.from(value);
  const encoded = [bytes.toString("base64"), encodeURIComponent(bytes.toString()), JSON.stringify(value).slice(1, -1)];
  for (const form of [value, ...value.split("\n").map((line) => line.trim()), ...encoded]) {
    if (form.length >= SHORTEST) known.add(form);
  }
  for (const middle of base64Middles(bytes)) embedded.add(middle);
  patterns = undefined;
}

export function rememberSecretsOf({ text, secrets }: MarkedText): void {
  for (const [start, end] of secrets) rememberSecret(text.slice(start, end));
}

function anyOf(texts: ReadonlySet<string>): string {
  const longestFirst = [...texts].sort((a, b) => b.length - a.length);
  return longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
}

function compile(): RegExp[] {
  // The characters beside a middle hold the value's first and last bytes.
  const inBase64 = embedded.size > 0 ? [`[A-Za-z\\d+/]{0,3}(?:${anyOf(embedded)})(?:[A-Za-z\\d+/]{1,4}=*)?`] : [];
  return [anyOf(known), ...inBase64].map((source) => new RegExp(source, "g"));
}

export function redact(text: string): string {
  if (known.size === 0) return text;
  patterns ??= compile();
  return patterns.reduce((masked, pattern) => masked.replace(pattern, MASK), text);
}
