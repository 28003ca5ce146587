import { concatText, type MarkedText, type Span } from "../core/secret.ts";
import { mapText, withSecrets } from "./marked.ts";

/** An assignment, a comment or a stray line. It spans several lines when a quote or a final backslash carries it on. */
export interface EnvEntry {
  readonly start: number;
  /** Before the line break that ends it. */
  readonly end: number;
  /** Set only when systemd would take the entry as a variable. */
  readonly name?: string;
  /** Just after the `=` of a variable, else `start`. */
  readonly valueStart: number;
}

const ASSIGNMENT = /([^=\n]*)=/y;

function endOfLine(text: string, from: number): number {
  let index = from;
  while (index < text.length && text[index] !== "\n") index += text[index] === "\\" ? 2 : 1;
  return Math.min(index, text.length);
}

/** Quotes count only at the start of a value, or straight after another quoted part. */
function endOfValue(text: string, from: number): number {
  let index = from;
  for (;;) {
    while (text[index] === " " || text[index] === "\t") index++;
    const quote = text[index];
    if (quote !== '"' && quote !== "'") return endOfLine(text, index);
    index++;
    while (index < text.length && text[index] !== quote) index += quote === '"' && text[index] === "\\" ? 2 : 1;
    index++;
  }
}

function entryAt(text: string, start: number): EnvEntry {
  ASSIGNMENT.lastIndex = start;
  const key = text[start] === "#" || text[start] === ";" ? undefined : ASSIGNMENT.exec(text)?.[1];
  if (key === undefined) return { start, end: endOfLine(text, start), valueStart: start };
  const valueStart = start + key.length + 1;
  const end = endOfValue(text, valueStart);
  return /^[A-Za-z_]\w*\s*$/.test(key)
    ? { start, end, name: key.trim(), valueStart }
    : { start, end, valueStart: start };
}

/** Splits an EnvironmentFile as systemd does. */
export function scanEnvFile(text: string): EnvEntry[] {
  const entries: EnvEntry[] = [];
  const word = /[^ \t\r\n]/g;
  for (let found = word.exec(text); found; found = word.exec(text)) {
    const entry = entryAt(text, found.index);
    entries.push(entry);
    word.lastIndex = entry.end;
  }
  return entries;
}

/** Marks all of an EnvironmentFile as secret but the names of its variables. */
export function hideValues(file: MarkedText): MarkedText {
  const spans = scanEnvFile(file.text).map(({ start, end, valueStart }): Span => {
    // The last line of some base64 looks like a name with nothing but padding after it.
    const isPadding = /^=?\r?$/.test(file.text.slice(valueStart, end));
    return [isPadding ? start : valueStart, end];
  });
  return withSecrets(file, spans);
}

/** A line that gives a process exactly this value. */
export function assignment(name: string, value: MarkedText): MarkedText {
  return concatText([name, '="', mapText(value, (part) => part.replace(/[\\"]/g, "\\$&")), '"\n']);
}

/** The kernel's limit on one `NAME=value`. */
const LONGEST = 128 * 1024 - 1;

/** Why systemd would fail to start a unit with this variable. */
export function whyUnfit(name: string, value: string): string | undefined {
  if (value.includes("\0")) return "holds a NUL character";
  if (/[\p{Noncharacter_Code_Point}\p{Surrogate}]/u.test(value)) return "holds a character that is not valid Unicode";
  return Buffer.byteLength(`${name}=${value}`) > LONGEST ? "is longer than 128 KiB" : undefined;
}
