import { MASK, type MarkedText } from "./secret.ts";

// Secrecy travels with values. This is the second line of defence, for text that other programs print.

/** Masking anything shorter would mostly hit innocent text. */
const SHORTEST = 4;
const known = new Set<string>();
let pattern: RegExp | undefined;

/** Has `redact` mask this value from now on, also line by line and in its common encodings. */
export function rememberSecret(value: string): void {
  if (known.has(value)) return;
  const encoded = [
    Buffer.from(value).toString("base64"),
    encodeURIComponent(Buffer.from(value).toString()),
    JSON.stringify(value).slice(1, -1),
  ];
  if (value.trim().length < SHORTEST) return;
  for (const form of [value, ...value.split("\n").map((line) => line.trim()), ...encoded]) {
    if (form.length >= SHORTEST) known.add(form);
  }
  pattern = undefined;
}

export function rememberSecretsOf({ text, secrets }: MarkedText): void {
  for (const [start, end] of secrets) rememberSecret(text.slice(start, end));
}

export function redact(text: string): string {
  if (known.size === 0) return text;
  pattern ??= new RegExp(
    [...known]
      .sort((a, b) => b.length - a.length)
      .map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
      .join("|"),
    "g",
  );
  return text.replace(pattern, MASK);
}
