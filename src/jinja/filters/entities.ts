import { createRequire } from "node:module";

/** Python drops references to control characters and to noncharacters, where HTML keeps them. */
function isDropped(code: number): boolean {
  if (code < 0x20) return ![0, 9, 10, 12, 13].includes(code);
  return code === 0x7f || (code >= 0xfdd0 && code <= 0xfdef) || (code <= 0x10ffff && (code & 0xfffe) === 0xfffe);
}

/** Python's `html.unescape`. */
export function unescapeHtml(text: string): string {
  if (!text.includes("&")) return text;
  const { decodeHTML }: { decodeHTML(html: string): string } = createRequire(import.meta.url)("entities");
  return text.replace(/&#(?:(\d+)|[xX]([\da-fA-F]+));?|&\w+;?/g, (reference, decimal?: string, hex?: string) =>
    isDropped(Number(decimal ?? `0x${hex}`)) ? "" : decodeHTML(reference),
  );
}
