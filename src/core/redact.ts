import { formatProblem, type Problem } from "./errors.ts";
import { literally } from "./regexp.ts";
import { MASK, type MarkedText } from "./secret.ts";
import { printableLines } from "./terminal.ts";

// Secrecy travels with values. This is the second line of defence, for text that other programs print.

/** Masking anything shorter would mostly hit innocent text. */
const SHORTEST = 4;
/** The sizes of password that are also looked for inside other base64. What is longer gets wrapped, and would not match. */
const EMBEDDED_BYTES = { least: 8, most: 256 };
const known = new Set<string>();
const embedded = new Set<string>();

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
    if (form.length >= SHORTEST) known.add(form).add(printableLines(form));
  }
  for (const middle of base64Middles(bytes)) embedded.add(middle);
}

const hidden = new Set<string>();

/** A hidden value is a secret Output in a field that is otherwise shown, such as an address. It may be of any length. */
export function rememberHidden(value: string): void {
  hidden.add(value);
  rememberSecret(value);
}

export const isHidden = (text: string): boolean => hidden.has(text);

export const holdsHidden = (text: string): boolean => hiddenPattern([...hidden]).test(text);

export const withoutHidden = (text: string): string => text.replace(hiddenPattern([...hidden]), MASK);

/** Matches these hidden values. A short one counts only as a whole word, or it would mostly hit innocent text. */
export function hiddenPattern(values: readonly string[]): RegExp {
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  const patternOf = (value: string): string =>
    value.length < SHORTEST ? String.raw`(?<!\w|\d\.)${literally(value)}(?!\w|\.\d)` : literally(value);
  return new RegExp(longestFirst.map(patternOf).join("|") || "(?!)", "g");
}

export function rememberSecretsOf({ text, secrets }: MarkedText): void {
  for (const [start, end] of secrets) rememberSecret(text.slice(start, end));
}

/** Only those that occur go into the pattern: one of all secrets is slow to compile, and each new secret outdates it. */
function mask(text: string, secrets: ReadonlySet<string>, before = "", after = ""): string {
  const longestFirst = [...secrets].filter((secret) => text.includes(secret)).sort((a, b) => b.length - a.length);
  if (longestFirst.length === 0) return text;
  const anyOf = longestFirst.map(literally).join("|");
  return text.replace(new RegExp(`${before}(?:${anyOf})${after}`, "g"), MASK);
}

export function redact(text: string): string {
  // The characters beside a middle hold the value's first and last bytes.
  return mask(mask(text, known), embedded, "[A-Za-z\\d+/]{0,3}", "(?:[A-Za-z\\d+/]{1,4}=*)?");
}

/** Problems as text that is safe to print. */
export const describeProblems = (problems: readonly Problem[]): string =>
  redact(problems.map(formatProblem).join("\n"));
