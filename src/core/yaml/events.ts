import { EVENT_ID, type Event, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";
import { SpecwaveError } from "../errors.ts";
import { MAX_DEPTH, Source } from "./source.ts";

// js-yaml refuses a few things that Ansible reads: a quoted string or a bracket that continues at or left of its key's
// column, a tab or a lone dash in brackets, and a comment with no space before it. Each is mended in the text, in a
// way that changes neither a value nor a line number.

const DEFICIENT = "deficient indentation";
/** Each repair parses the text again, so there has to be an end to them. */
const MAX_REPAIRS = 2000;

interface Failure {
  readonly reason: string;
  readonly offset: number;
  readonly line: number;
}

function tryParse({ text }: Source): Event[] | Failure {
  try {
    return parseEvents(text, { maxDepth: MAX_DEPTH + 2 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { reason: error.reason, offset: error.mark?.position ?? 0, line: (error.mark?.line ?? 0) + 1 };
  }
}

/** Joining two files leaves the second one's mark at the start of a line, where it would become a part of a key. */
function refuseByteOrderMark(source: Source, result: Event[] | Failure): void {
  if (!source.text.includes("\uFEFF")) return;
  const scalars = Array.isArray(result) ? result.filter((event) => event.type === EVENT_ID.SCALAR) : [];
  const texts = scalars.filter(({ style }) => style !== SCALAR_STYLE.PLAIN);
  for (const { index, 0: start } of source.text.matchAll(/^[ \t]*(?:- +)*\uFEFF/gm)) {
    const offset = index + start.length - 1;
    const isInText = texts.some(({ valueStart, valueEnd }) => valueStart <= offset && offset < valueEnd);
    if (isInText || (!Array.isArray(result) && source.originAt(offset).line > result.line)) continue;
    throw source.error(
      offset,
      "this line starts with an invisible byte-order mark",
      "remove it; it comes from joining files",
    );
  }
}

/** The parser's events, and the text that their offsets refer to. */
export function readEvents(original: Source): { events: Event[]; source: Source } {
  let source = original;
  for (let repairs = 0; ; repairs++) {
    const result = tryParse(source);
    refuseByteOrderMark(source, result);
    if (Array.isArray(result)) return { events: result, source };
    if (repairs === MAX_REPAIRS) throw syntaxError(source, result);
    const mended = tryMendLine(source, result);
    if (!mended && result.reason !== DEFICIENT) throw syntaxError(source, result);
    source = mended ?? indentContinuation(source, result.line);
  }
}

/** Mends a fault that lies within one line. */
function tryMendLine(source: Source, { reason, offset }: Failure): Source | undefined {
  const [before, after] = [source.text.slice(0, offset), source.text.slice(offset)];
  const edited = (text: string): Source => new Source(text, source.file, source.padding);
  if (/^#/.test(after) && /\S/.test(before.slice(-1))) return edited(`${before} ${after}`);
  if (reason.startsWith("missed comma") && /^-[,\]}]/.test(after)) return edited(`${before}"-"${after.slice(1)}`);

  const line = before.slice(before.lastIndexOf("\n") + 1);
  const gap = /(?<=\S)(?:[ \t]*(?:[&!]\S*[ \t]+)?[[{])?[ \t]*$/.exec(line.slice(-200))?.[0];
  if (reason !== DEFICIENT || !gap?.includes("\t")) return undefined;
  return edited(before.slice(0, -gap.length) + gap.replaceAll("\t", " ") + after);
}

/** Indents the lines from `first` to the end of the quoted string or bracket that is open there. */
function indentContinuation(source: Source, first: number): Source {
  const lines = source.text.split("\n");
  const unpadded = lines.slice(0, first).filter((_, index) => !source.padding.has(index + 1));
  const width = unpadded.reduce((most, line) => Math.max(most, line.search(/[^ ?:-]|$/)), 0) + 2;
  const indentUpTo = (end: number): Source => {
    const padding = new Map(source.padding);
    for (let line = first; line < end; line++) padding.set(line, (padding.get(line) ?? 0) + width);
    const padded = lines.map((line, index) =>
      index + 1 >= first && index + 1 < end ? " ".repeat(width) + line : line,
    );
    return new Source(padded.join("\n"), source.file, padding);
  };

  // With the whole rest of the document indented, the parser stumbles on the first line after the construct.
  const marker = lines.findIndex((line, index) => index + 1 >= first && /^(?:---|\.\.\.)(?:\s|$)/.test(line));
  const end = marker < 0 ? lines.length + 1 : marker + 1;
  const trial = indentUpTo(end);
  const result = tryParse(trial);
  if (Array.isArray(result)) return trial;
  if (result.reason === DEFICIENT || result.reason.startsWith("unexpected end")) {
    const at = { file: source.file, line: Math.max(1, first - 1) };
    throw new SpecwaveError({ at, message: "invalid YAML: a quote or bracket is never closed", hint: "close it" });
  }
  if (result.line > first) return indentUpTo(result.line);
  const firstIndented = indentUpTo(first + 1);
  const mended = tryMendLine(firstIndented, result);
  if (!mended) throw syntaxError(firstIndented, result);
  return mended;
}

/** Advice, each for a reason or a line that matches. The first that fits is given. */
const HINTS: readonly { reason?: RegExp; line?: RegExp; hint: string }[] = [
  { line: /^(?:<{7}|={7}|>{7})/, hint: "resolve the merge conflict" },
  { line: /^ *\t/, hint: "indent with spaces, not tabs" },
  { reason: /escape|hexadecimal/, hint: "a backslash is special in double quotes; use single quotes, or double it" },
  { reason: /null byte|non-printable/, hint: "save the file as UTF-8, without control characters" },
  { reason: /^unexpected end|missed comma/, hint: "check that every quote and bracket before this is closed" },
  { line: /(?::|^\s*-)\s+\{[{%]/, hint: 'quote a value that starts with a template: "{{ name }}/path"' },
  { line: /:\s+(["']).*\1\s*[^\s#]/, hint: "a value that starts with a quote must end with it; quote the whole value" },
  { line: /:\s+[^\s"'].*:(?:\s|$)/, hint: 'quote a value that holds ": "' },
  { line: /(?::|^\s*-)\s+[@`%!*&|>]/, hint: "quote a value that starts with one of @ ` % ! * & | >" },
  { line: /^\s*[\w.-]+(?::\S|\s*=)/, hint: 'write "name: value", with a colon and a space' },
];

function syntaxError(source: Source, { reason, offset, line }: Failure): SpecwaveError {
  if (reason.startsWith("nesting exceeded")) return source.tooDeep(offset);
  const text = (source.text.split("\n")[line - 1] ?? "").slice(0, 500);
  const advice = HINTS.find((each) => each.reason?.test(reason) || each.line?.test(text));
  // A few reasons quote the text, which could be a password that starts with "!".
  const cause = reason.replace(/(such characters): .*| ".*"/s, "$1");
  const hint = source.padding.has(line)
    ? "check that every quote and bracket before this is closed"
    : (advice?.hint ?? "check the indentation of this line and of the one before it");
  return source.error(offset, `invalid YAML: ${cause}`, hint);
}
