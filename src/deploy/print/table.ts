/** Text from a host or a cluster must not steer the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");

/** Lines with the cells in columns. A column that has nothing under its heading is left out. */
export function alignColumns(headings: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const used = headings.flatMap((_, column) => (rows.some((row) => row[column]) ? column : []));
  const cells = [headings, ...rows].map((row) => used.map((column) => printable(row[column] ?? "")));
  const widths = used.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
