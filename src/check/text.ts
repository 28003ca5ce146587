import { formatOrigin, type Origin } from "../core/errors.ts";

/** `file:line`. */
export const placeOf = (at: Origin | undefined): string => (at ? formatOrigin({ file: at.file, line: at.line }) : "");

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** A heading over its lines, after an empty line; nothing when there are none. */
export const section = (heading: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : ["", `${heading}:`, ...indented(lines)];

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
