// Text from a user's file, a host or a cluster must not steer the terminal of whoever reads it.

/** Control characters but the tab, and those that hide or reorder text. */
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Cf}\u2028\u2029]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r" };

const escapeUnit = (unit: string): string =>
  SHORT_ESCAPES[unit] ?? `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** One line that cannot move the cursor, nor hide or reorder itself. The escapes are JSON's, so JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => character.split("").map(escapeUnit).join(""));

/** As `printable`, but line breaks stay. */
export const printableLines = (text: string): string => text.split(/\r?\n/).map(printable).join("\n");

/** Writes a report that has no colours to standard output. */
export const print = (report: string): void => console.log(printableLines(report));

/** Lines with the cells in columns. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
