import { formatOrigin, type Origin } from "../core/errors.ts";

/** `file:line`. */
export const placeOf = (at: Origin | undefined): string => (at ? formatOrigin({ file: at.file, line: at.line }) : "");

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** A heading over its lines, after an empty line; nothing when there are none. */
export const section = (heading: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : ["", `${heading}:`, ...indented(lines)];
