import { FormatError } from "./yaml-tree.ts";

function checkDelimiter(delimiter: string): string {
  if (!/^[^"\r\n\0]/.test(delimiter)) throw new Error("invalid delimiter");
  return delimiter.charAt(0);
}

/** As Go's encoding/csv reads: blank lines are skipped, and every row has as many fields as the first. */
export function readCsv(bytes: string, delimiter: string): string[][] {
  const comma = checkDelimiter(delimiter).replace(/\W/, "\\$&");
  const text = bytes.replace(/\r(\n|$)/g, "\n");
  const field = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^"\\n${comma}]*))(${comma}|\\n|$)`, "y");
  const rows: string[][] = [];
  let row: string[] = [];
  while (field.lastIndex < text.length || row.length > 0) {
    const start = field.lastIndex;
    const fail = (reason: string): FormatError => new FormatError(reason, text.slice(0, start).split("\n").length);
    const [whole, quoted, bare = "", end] = field.exec(text) ?? [];
    if (whole === undefined) throw fail("a stray or missing quote");
    if (whole === "\n" && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== "\n" && end !== "") continue;
    if (row.length !== (rows[0] ?? row).length) throw fail("wrong number of fields");
    rows.push(row);
    row = [];
  }
  return rows;
}

export function writeCsv(rows: readonly (readonly string[])[], delimiter: string): string {
  const comma = checkDelimiter(delimiter);
  const writeField = (text: string): string => {
    if (!text.includes(comma) && !/["\r\n]|^\s|^\\\.$/.test(text)) return text;
    return `"${text.replaceAll('"', '""').replaceAll("\r", "").replaceAll("\n", "\r\n")}"`;
  };
  return rows.map((row) => `${row.map(writeField).join(comma)}\r\n`).join("");
}
