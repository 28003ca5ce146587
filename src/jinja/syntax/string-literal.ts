import { escapeNonAscii } from "../values/text.ts";
import { ParseError } from "./settings.ts";

export const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** JavaScript has no table of Unicode's names, so only these are known. */
const NAMED: ReadonlyMap<string, string> = new Map([
  ["BULLET", "•"],
  ["CHECK MARK", "✓"],
  ["COPYRIGHT SIGN", "©"],
  ["DEGREE SIGN", "°"],
  ["EM DASH", "—"],
  ["EN DASH", "–"],
  ["EURO SIGN", "€"],
  ["HORIZONTAL ELLIPSIS", "…"],
  ["MICRO SIGN", "µ"],
  ["NO-BREAK SPACE", "\xa0"],
  ["REGISTERED SIGN", "®"],
  ["RIGHTWARDS ARROW", "→"],
  ["SECTION SIGN", "§"],
  ["SNOWMAN", "☃"],
  ["SPACE", " "],
  ["TRADE MARK SIGN", "™"],
]);

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|N\{([^}]+)\}|(.))/gs;

/** The value of what stands between a string's quotes. An unknown escape keeps its backslash. */
export function decodeString(body: string, offset: number): string {
  if (!body.includes("\\")) return body;
  const refuse = (message: string, hint: string): never => {
    throw new ParseError(message, offset, hint);
  };
  // Jinja2 escapes other than ASCII first, which shows after a backslash: '\é' is the four characters \xe9.
  return escapeNonAscii(body).replace(ESCAPE, (whole, octal?: string, hex?: string, name?: string, other = "") => {
    if (name !== undefined) {
      return NAMED.get(name.toUpperCase()) ?? refuse(`unknown character name in ${whole}`, "write it as \\uXXXX");
    }
    const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex?.slice(1) ?? "", 16);
    if (code <= 0x10ffff) return String.fromCodePoint(code);
    if (hex || /[xuUN]/.test(other)) refuse(`the escape ${whole} is not valid`, "write \\\\ for a backslash");
    return SIMPLE_ESCAPES[other] ?? whole;
  });
}
