import { hex } from "./bytes.ts";

/** The bytes that Go's net/url escapes in each part of a URL. */
const UNSAFE = {
  path: /[^\w.~$&+,/:;=@-]/g,
  user: /[^\w.~$&+,;=-]/g,
  host: /[^\w.~!$&'()*+,;=:[\]<>"-]/g,
  fragment: /[^\w.~$&+,/:;=?@!()*-]/g,
  query: /[^\w.~-]/g,
};

export function escapeUrl(bytes: string, part: keyof typeof UNSAFE): string {
  return bytes.replace(UNSAFE[part], (byte) => `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`);
}

export const escapeQuery = (bytes: string): string => escapeUrl(bytes, "query").replaceAll("%20", "+");

export const hasBadEscape = (text: string): boolean => /%(?![\da-f]{2})/i.test(text);

export function unescapeUrl(text: string): string {
  if (hasBadEscape(text)) throw new Error("invalid % escape in a URL");
  return text.replace(/%(..)/g, (_, digits: string) => String.fromCharCode(Number.parseInt(digits, 16)));
}
