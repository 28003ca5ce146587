import { decode, encode, trimSpace } from "../go/bytes.ts";

/** A letter with case, then what continues its word: one `.`, `:` or apostrophe does, two in a row do not. */
const WORD = /(\p{Cased})((?:['.:·’]?(?!\p{Ideographic})[\p{L}\p{M}\p{Nd}\p{Pc}\p{Cf}\p{Sk}])*)/gu;

const TITLE_DIGRAPHS = [/[Ǆǅǆ]/, /[Ǉǈǉ]/, /[Ǌǋǌ]/, /[Ǳǲǳ]/];

function capital(letter: string): string {
  const digraph = "ǅǈǋǲ"[TITLE_DIGRAPHS.findIndex((forms) => forms.test(letter))];
  const [first = "", ...rest] = letter.toUpperCase();
  return digraph ?? first + rest.join("").toLowerCase();
}

export function titleCase(text: string, restOfWord = (rest: string): string => rest): string {
  return text.replace(WORD, (_, first: string, rest: string) => capital(first) + restOfWord(rest));
}

/** Changes the case of `bytes`, but as in gomplate the first letter keeps its own if it is ASCII. */
function recase(bytes: string, change: (text: string) => string): string {
  const text = decode(trimSpace(bytes));
  if (text === "") throw new Error("the text is empty");
  const changed = change(text);
  return /^\p{ASCII}/u.test(text) ? text.charAt(0) + changed.slice(1) : changed;
}

const NOT_A_WORD = /[^\p{L}\p{N}]+/u;

export function camelCase(bytes: string): string {
  const titled = recase(bytes, (text) => titleCase(text, (rest) => rest.toLowerCase()));
  return encode(titled.split(NOT_A_WORD).join(""));
}

export function joinWords(bytes: string, separator: string): string {
  const words = recase(bytes, (text) => text.toLowerCase()).split(NOT_A_WORD);
  return encode(words.filter(Boolean).join(separator));
}

export async function slug(text: string): Promise<string> {
  let spelt = text.replace(/["'’]/g, "").replaceAll("&", "and").replaceAll("@", "at");
  if (/\P{ASCII}/u.test(spelt)) {
    const { default: anyAscii } = await import("any-ascii");
    // gomplate drops emoji, and ends each Chinese syllable with a space.
    spelt = anyAscii(
      spelt.replace(/[\u{10000}-\u{10FFFF}]|\p{Emoji_Presentation}/gu, "").replace(/\p{Script=Han}/gu, "$& "),
    );
  }
  return spelt
    .toLowerCase()
    .replace(/\W+/g, "-")
    .replace(/^[-_]+|[-_]+$/g, "");
}
