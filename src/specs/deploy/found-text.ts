import { scanEnvFile } from "../../core/env-file.ts";
import { concatText, type MarkedText, plainText, type Span, secretText } from "../../core/secret.ts";
import { type HostFile, isEnvFile } from "./deployment.ts";
import { continuesSecret, looksPublic, markDirective, settingMarker } from "./found-lines.ts";

const READABLE_BY_ALL = 0o004;
const isReadableByAll = (mode: string): boolean => (Number.parseInt(mode, 8) & READABLE_BY_ALL) !== 0;

/**
 * Marks the secrets in text that was found on a host, going by the file that should be there.
 * Nothing says where such text came from, so a line is shown only as far as it is known to be public.
 */
export function markLike(text: string, mode: string, known: HostFile): MarkedText {
  if (text === known.content.text) return known.content;
  if (isEnvFile(known)) return markVariables(text, known);
  const isPublic = known.content.secrets.length === 0 && isReadableByAll(mode) && isReadableByAll(known.mode);
  const lines = piecesOf(known.content, lineSpans(known.content.text));
  const markNew = known.role === "unit" ? markDirective : isPublic ? settingMarker(known.content.text) : secretText;
  let previous = "";
  return markPieces(text, lineSpans(text), (line) => {
    const isContinued = continuesSecret(previous);
    const marked = lines.get(line) ?? (isContinued ? secretText(line) : markNew(line));
    previous = line;
    return marked;
  });
}

function markVariables(text: string, { role, content }: HostFile): MarkedText {
  const entries = piecesOf(content, entrySpans(content.text));
  const plainEntries = [...entries.values()].filter(({ secrets }) => secrets.length === 0);
  const publicNames = new Set(role === "secrets" ? [] : plainEntries.map((entry) => nameOf(entry.text)));
  return markPieces(text, entrySpans(text), (entry) => {
    const name = nameOf(entry);
    const same = entries.get(entry);
    if (same || name === undefined) return same ?? secretText(entry);
    if (publicNames.has(name) && looksPublic(entry)) return plainText(entry);
    return concatText([name, secretText(entry.slice(name.length))]);
  });
}

/** With its `=`. The last line of some base64 has nothing but padding after it, and is no variable. */
const nameOf = (entry: string): string | undefined => /^[A-Za-z_]\w*=(?=[^=\r])/.exec(entry)?.[0];

const entrySpans = (text: string): Span[] => scanEnvFile(text).map(({ start, end }) => [start, end]);

const lineSpans = (text: string): Span[] =>
  [...text.matchAll(/[^\n]+/g)].map((line) => [line.index, line.index + line[0].length]);

/** Each piece of a text with its own marks. Of two equal pieces, one with a secret wins. */
function piecesOf({ text, secrets }: MarkedText, spans: readonly Span[]): Map<string, MarkedText> {
  const pieces = new Map<string, MarkedText>();
  for (const [start, end] of spans) {
    const inside = secrets.filter(
      ([from, to]) => (from < end && to > start) || (from === to && to >= start && to <= end),
    );
    const marks = inside.map(([from, to]): Span => [Math.max(from, start) - start, Math.min(to, end) - start]);
    const piece = text.slice(start, end);
    if (marks.length > 0 || !pieces.has(piece)) pieces.set(piece, { text: piece, secrets: marks });
  }
  return pieces;
}

function markPieces(text: string, spans: readonly Span[], mark: (piece: string) => MarkedText): MarkedText {
  const parts: (MarkedText | string)[] = [];
  let done = 0;
  for (const [start, end] of spans) {
    parts.push(text.slice(done, start), mark(text.slice(start, end)));
    done = end;
  }
  return concatText([...parts, text.slice(done)]);
}
