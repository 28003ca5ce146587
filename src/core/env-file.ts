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
  for (let end = text.indexOf("\n", from); end >= 0; end = text.indexOf("\n", end + 1)) {
    let backslashes = 0;
    while (end - backslashes > from && text[end - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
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

const QUOTED_PART = /^[ \t\r]*(?:'([^']*)'?|"((?:[^"\\]|\\.)*)"?)/s;

/** What a process gets for the text after a variable's `=`. */
export function decodeEnvValue(written: string): string {
  let value = "";
  let rest = written;
  for (let part = QUOTED_PART.exec(rest); part; part = QUOTED_PART.exec(rest)) {
    value += part[1] ?? (part[2] ?? "").replace(/\\(["\\`$\n])/g, unescaped);
    rest = rest.slice(part[0].length);
  }
  return value + rest.replace(/^[ \t\r]+|[ \t\r]+$|\\(.?)/gs, unescaped);
}

function unescaped(_escape: string, character = ""): string {
  return character === "\n" ? "" : character;
}
