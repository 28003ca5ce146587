import { type EnvEntry, scanEnvFile } from "../../core/env-file.ts";
import { whyUnfit } from "../../specs/build/env-file.ts";

/** An entry of an EnvironmentFile that systemd reads otherwise than its author would. No text quotes a value. */
export interface Misreading {
  readonly entry: EnvEntry;
  /** Follows the entry's name. */
  readonly fault: string;
  readonly hint: string;
}

type Fault = Omit<Misreading, "entry">;

const QUOTE_IT = 'put the value in double quotes, with \\ and " escaped, or write environments as a map';
const NEXT_ASSIGNMENT = /\n[ \t]*[A-Z_][A-Z\d_]*=(?!=|["']?\s*$)/m;
const QUOTED = /^(?:"(?:\\.|[^"\\])*"|'[^']*')/s;
/** What the `quote` filter makes of a text with an apostrophe. systemd reads it as a shell does. */
const SHELL_QUOTED = /^'[^']*'(?:"'"'[^']*')+$/;

function skippedLine(text: string): Fault | undefined {
  if (/^[#;]/.test(text)) {
    const swallows = /\n\s*[^#;\s]/.test(text);
    return swallows
      ? { fault: "is a comment that ends in a backslash, so it swallows the next line", hint: "remove the backslash" }
      : undefined;
  }
  if (text.startsWith("\ufeff")) {
    return /^.[#;]/.test(text)
      ? undefined
      : { fault: "follows a byte-order mark, so systemd skips it", hint: "save the template without a BOM" };
  }
  if (/^export\s/.test(text)) return { fault: 'starts with "export", so systemd skips it', hint: 'remove "export"' };
  if (!/^[^\n]*=/.test(text))
    return {
      fault: 'has no "=", so systemd skips it',
      hint: "if it continues a value, put that value in double quotes",
    };
  return {
    fault: "has no valid name, so systemd skips it",
    hint: "use letters, digits and _, and do not start with a digit",
  };
}

function quotedValue(value: string): Fault | undefined {
  const quoted = QUOTED.exec(value)?.[0];
  if (quoted === undefined)
    return { fault: "opens a quote that is never closed, so it swallows the rest of the file", hint: QUOTE_IT };
  const isWhole = quoted.length === value.length || SHELL_QUOTED.test(value);
  if (NEXT_ASSIGNMENT.test(quoted) && !isWhole)
    return { fault: "leaves a quote open, so it swallows the lines after it", hint: QUOTE_IT };
  if (/^\s+#/.test(value.slice(quoted.length))) return inlineComment;
  if (!isWhole)
    return {
      fault: "has text after its closing quote, and systemd drops the quotes and joins the parts",
      hint: QUOTE_IT,
    };
  return undefined;
}

const inlineComment: Fault = {
  fault: 'has a "#" comment, which systemd keeps as part of the value',
  hint: "move it to a line of its own, or quote the value",
};

function bareValue(value: string): Fault | undefined {
  if (NEXT_ASSIGNMENT.test(value))
    return { fault: "ends in a backslash, so it swallows the next line", hint: QUOTE_IT };
  // A doubled backslash and one that continues the line are written on purpose.
  if (/\\/.test(value.replace(/\\[\\\n]/g, "")))
    return { fault: "has a backslash outside quotes, which systemd drops", hint: QUOTE_IT };
  return /\s#/.test(value) ? inlineComment : undefined;
}

function reference(value: string, names: ReadonlySet<string | undefined>): Fault | undefined {
  const refers = [...value.matchAll(/\$\{?([A-Z_][A-Z\d_]+)/g)].some(([, name]) => names.has(name));
  if (!refers || value.startsWith("'")) return undefined;
  return {
    fault: 'refers to another variable with "$", which systemd does not expand',
    hint: "use {{ }}; if the program expands it, use single quotes",
  };
}

function faultOf(
  text: string,
  { start, end, name, valueStart }: EnvEntry,
  names: ReadonlySet<string | undefined>,
): Fault | undefined {
  if (name === undefined) return skippedLine(text.slice(start, end));
  const value = text.slice(valueStart, end).trim();
  const unfit = whyUnfit(name, value);
  if (unfit) return { fault: `${unfit}, so the unit would not start`, hint: "put the value in one of `files`" };
  return (/^["']/.test(value) ? quotedValue(value) : bareValue(value)) ?? reference(value, names);
}

export function misreadings(text: string): Misreading[] {
  const entries = scanEnvFile(text);
  const names = new Set(["PATH", "HOME", "USER", ...entries.map(({ name }) => name)]);
  return entries.flatMap((entry) => {
    const fault = faultOf(text, entry, names);
    return fault ? [{ entry, ...fault }] : [];
  });
}
