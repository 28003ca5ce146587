import { FormatError } from "./yaml-tree.ts";

/** White space, comments, and the bytes of a byte-order mark. */
const FILLER = /(?:[ \t\r\n]|\xef\xbb\xbf|#[^\n]*)*/y;
const ENTRY = /(?:export[ \t]+)?([\w. \t]*)[=:][ \t]*(?:"(.*?)(?<!\\)"|'(.*?)(?<!\\)'|(?![ \t"'])([^\n]*))/sy;

/** As godotenv reads: `$NAME` is an earlier entry, except in single quotes. */
export function readDotenv(bytes: string): Map<string, string> {
  const text = bytes.replaceAll("\r\n", "\n");
  const entries = new Map<string, string>();
  const expand = (value: string): string =>
    value.replace(/(\\)?\$\(?\{?([A-Z\d_]+)?\}?/g, (whole, escaped?: string, name?: string) => {
      if (escaped) return whole.slice(1);
      return name ? (entries.get(name) ?? "") : whole;
    });
  for (let offset = 0; ; offset = ENTRY.lastIndex) {
    FILLER.lastIndex = offset;
    const start = offset + (FILLER.exec(text)?.[0].length ?? 0);
    if (start === text.length) return entries;
    ENTRY.lastIndex = start;
    const [, name, double, single, bare = ""] = ENTRY.exec(text) ?? [];
    if (name === undefined) throw new FormatError("expected NAME=value", text.slice(0, start).split("\n").length);
    const value =
      double === undefined ? bare.replace(/(.*)[ \t]#.*/, "$1").replace(/[ \t]+$/, "") : unescapeValue(double);
    entries.set(name.trimEnd(), single ?? expand(value));
  }
}

function unescapeValue(value: string): string {
  const withBreaks = value.replace(/\\./g, (pair) => ({ "\\n": "\n", "\\r": "\r" })[pair] ?? pair);
  return withBreaks.replace(/\\([^$])/g, "$1");
}
