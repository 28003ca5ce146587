// A spec's `unit`: directives that are laid over the text of a unit, whichever template gave it.
import { concatText, type MarkedText, mapText, type Path, plainText, sliceText, trimText } from "../../core/secret.ts";
import { DIRECTIVE_NAME } from "./names.ts";
import { type SpecReader, tryText } from "./reader.ts";

/** A key with no values is dropped. */
export type Directive = readonly [section: string, key: string, values: readonly (MarkedText | string)[]];

function valuesOf(reader: SpecReader, path: Path): (MarkedText | undefined)[] {
  const written = reader.written(path);
  if (Array.isArray(written)) return written.map((_, index) => reader.marked([...path, index]));
  const found = typeof written === "string" ? reader.value(path) : undefined;
  if (!Array.isArray(found?.value)) return [reader.marked(path)];
  return found.value.map(
    (value) =>
      tryText({ value, secret: found.secret }) ?? reader.refuse(path, "must render to text, or a list of texts"),
  );
}

function onOneLine(reader: SpecReader, path: Path, value: MarkedText): MarkedText[] {
  // A password is never meant as a specifier. With one filled in, it would be wrong, and no mask would know it.
  const line = mapText(trimText(value), (part, isSecret) => (isSecret ? part.replaceAll("%", "%%") : part));
  if (!/(?!\t)\p{Cc}|\\$/u.test(line.text)) return [line];
  reader.refuse(path, "must be one line, with no backslash at its end", "to repeat a directive, write a list");
  return [];
}

export function directivesOf(reader: SpecReader, sections: readonly string[]): Directive[] {
  return sections.flatMap((section) => {
    const written = reader.written(["unit", section]);
    const keys = written instanceof Map ? [...written.keys()].map(String).filter((key) => !key.startsWith("x-")) : [];
    return keys.flatMap((key): Directive[] => {
      const path = ["unit", section, key];
      const values = valuesOf(reader, path).flatMap((value) => (value ? onOneLine(reader, path, value) : []));
      return reader.checkName(path, key, DIRECTIVE_NAME) ? [[section, key, values]] : [];
    });
  });
}

/** A heading, a comment, a blank line, or a setting with the lines that continue it. */
interface Line {
  readonly text: MarkedText;
  readonly section?: string;
  readonly key?: string;
}

function linesOf(unit: MarkedText): Line[] {
  let section: string | undefined;
  return [...unit.text.matchAll(/[ \t]*[#;][^\n]*\n|(?:[^\n]*\\\r?\n)*[^\n]*\n/g)].map(({ 0: line, index }) => {
    section = /^\s*\[(.+)\]\s*$/.exec(line)?.[1] ?? section;
    return { text: sliceText(unit, index, index + line.length), section, key: /^\s*([\w-]+)\s*=/.exec(line)?.[1] };
  });
}

function withDirective(lines: readonly Line[], [section, key, values]: Directive): readonly Line[] {
  const isOld = (line: Line): boolean => line.section === section && line.key === key;
  const added = values.map((value): Line => ({ text: concatText([`${key}=`, value, "\n"]), section, key }));
  const first = lines.findIndex(isOld);
  if (first >= 0) return lines.flatMap((line, index) => (index === first ? added : isOld(line) ? [] : line));
  if (added.length === 0) return lines;
  const last = lines.findLastIndex((line) => line.section === section && line.text.text.trim() !== "");
  if (last >= 0) return lines.toSpliced(last + 1, 0, ...added);
  return [...lines, { text: plainText(`\n[${section}]\n`), section }, ...added];
}

/** Each directive takes the place of the unit's own lines for that key, or goes at the end of its section. */
export function withDirectives(unit: MarkedText, directives: readonly Directive[]): MarkedText {
  if (directives.length === 0) return unit;
  const lines = linesOf(unit.text.endsWith("\n") ? unit : concatText([unit, "\n"]));
  return concatText(directives.reduce(withDirective, lines).map(({ text }) => text));
}
