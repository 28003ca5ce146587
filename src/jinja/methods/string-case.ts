import { SPACE } from "../values/text.ts";
import { type MethodTable, method } from "./method.ts";

const DIGRAPHS = ["Ǆǅǆ", "Ǉǈǉ", "Ǌǋǌ", "Ǳǲǳ"];

function capitalize(text: string): string {
  const [first = ""] = text;
  const [head = "", ...tail] = first.toUpperCase();
  const digraph = first === "" ? undefined : DIGRAPHS.find((forms) => forms.includes(first));
  const titled = digraph?.charAt(1) ?? head + tail.join("").toLowerCase();
  // Lowering the whole text lets a final sigma see the letter before it.
  return titled + text.toLowerCase().slice(first.toLowerCase().length);
}

const title = (text: string): string => text.replace(/\p{Cased}+/gu, capitalize);

function swapCase(text: string): string {
  return text.replace(/(\p{Uppercase}+)|\p{Lowercase}+/gu, (run, upper) =>
    upper ? run.toLowerCase() : run.toUpperCase(),
  );
}

const caseFold = (text: string): string =>
  text.replace(/[^ı]/gu, (character) => character.toLowerCase().toUpperCase().toLowerCase());

const matching = (pattern: RegExp) => method<string>("", (text) => pattern.test(text));

export const CASE_METHODS: MethodTable<string> = {
  upper: method("", (text) => text.toUpperCase()),
  lower: method("", (text) => text.toLowerCase()),
  capitalize: method("", capitalize),
  title: method("", title),
  swapcase: method("", swapCase),
  casefold: method("", caseFold),
  islower: method("", (text) => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text)),
  isupper: method("", (text) => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text)),
  istitle: method("", (text) => /\p{Cased}/u.test(text) && title(text) === text),
  isalpha: method("", (text) => /^\p{L}+$/u.test(text)),
  isalnum: method("", (text) => /^[\p{L}\p{N}]+$/u.test(text)),
  isdecimal: method("", (text) => /^\p{Nd}+$/u.test(text)),
  isdigit: method("", (text) => /^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽❶-❾➀-➈➊-➒]+$/u.test(text)),
  isnumeric: method("", (text) => /^[\p{N}零一二三四五六七八九十百千万萬億兆]+$/u.test(text)),
  isidentifier: method("", (text) => /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text)),
  isprintable: method("", (text) => !/(?! )[\p{C}\p{Z}]/u.test(text)),
  isspace: matching(new RegExp(`^[${SPACE}]+$`)),
  isascii: matching(/^[^\x80-\uffff]*$/),
};
