import { CHOMPING_MODE, getScalarValue, SCALAR_STYLE, type ScalarEvent } from "js-yaml";

/** A scalar's text, with its quotes, escapes and folding undone. */
export function scalarText(source: string, event: ScalarEvent): string {
  if (event.style === SCALAR_STYLE.DOUBLE_QUOTED && !event.fast) return doubleQuotedText(source, event);
  const text = getScalarValue(source, event);
  if (event.valueEnd < source.length || event.style < SCALAR_STYLE.LITERAL_BLOCK) return text;
  // A block that ends the file without a line break does not gain one.
  return event.chomping === CHOMPING_MODE.STRIP || source.endsWith("\n") ? text : text.replace(/\n$/, "");
}

/** js-yaml drops the empty lines after a backslash that ends a line. Each stands for a line break. */
function doubleQuotedText(source: string, event: ScalarEvent): string {
  const written = source
    .slice(event.valueStart, event.valueEnd)
    .replace(/\\(?:\n((?:[ \t]*\n)+)|.)/gs, (whole, empty?: string) =>
      empty ? `${empty.replace(/.*\n/g, "\\n")}\\\n` : whole,
    );
  return getScalarValue(written, { ...event, valueStart: 0, valueEnd: written.length });
}
