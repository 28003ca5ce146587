import { randomBytes, randomInt } from "node:crypto";
import { codePointOf, encode, runesOf } from "../go/bytes.ts";
import { ANY, fn, variadic } from "../go/signature.ts";
import { type GoFunction, int64, listOf, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { toCount, toFloat, toInteger, toText } from "./convert.ts";
import { findMatches } from "./regexp.ts";

/** The characters from one code point to another that show as something. */
function visibleBetween(low: number, high: number): string[] {
  const length = Math.max(0, Math.min(high, 0x10ffff) - low + 1);
  const characters = Array.from({ length }, (_, index) => String.fromCodePoint(low + index));
  return characters.filter((character) => /[\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]/u.test(character));
}

const asciiMatching = (pattern: RegExp): string[] => visibleBetween(0x20, 0x7e).filter((each) => pattern.test(each));

function pick<T>(items: readonly T[]): T {
  const item = items[items.length && randomInt(items.length)];
  if (item === undefined) throw new Error("there is nothing to choose from");
  return item;
}

function randomText(count: Value, alphabet: readonly string[]): string {
  const length = toCount(count);
  if (length < 0) throw new Error(`negative count ${length}`);
  checkLimit("items", length);
  return encode(Array.from({ length }, () => pick(alphabet)).join(""));
}

/** No option is letters, digits and `-._`; one is a pattern; two are the first and last characters. */
async function alphabetOf(options: Value[]): Promise<string[]> {
  const [first = "", second] = options;
  if (second === undefined) {
    if (first === "") return asciiMatching(/[\w.-]/);
    const matches = await findMatches(`(?m)^(?:${toText(first)})$`, visibleBetween(0, 0xffff).join("\n"));
    return matches.map((match) => match.text).filter(Boolean);
  }
  const areCharacters = options.every((option) => typeof option === "string" && runesOf(option).length === 1);
  const [low = 0, high = 0] = options.map((option) => (areCharacters ? codePointOf(toText(option)) : toCount(option)));
  return visibleBetween(low, high);
}

function randomInteger(bounds: Value[]): Value {
  const [high = 100n, low = 0n] = bounds.map(toInteger).reverse();
  if (low > high) throw new Error("the minimum is above the maximum");
  return int64(low + (BigInt(`0x${randomBytes(16).toString("hex")}`) % (high - low + 1n)));
}

function randomFloat(bounds: Value[]): number {
  const [high = 1, low = 0] = bounds.map(toFloat).reverse();
  return low + Math.random() * (high - low);
}

const textMatching = (pattern: RegExp): GoFunction => fn([ANY], (count) => randomText(count, asciiMatching(pattern)));

export const random = {
  ASCII: textMatching(/./),
  Alpha: textMatching(/[a-z]/i),
  AlphaNum: textMatching(/[a-z\d]/i),
  String: variadic(
    [ANY],
    ANY,
    async (count, options) => {
      if (toCount(count) === 0) throw new Error("the count must be above 0");
      return randomText(count, await alphabetOf(options));
    },
    { most: 2 },
  ),
  Item: fn([ANY], (list) => pick(listOf(list))),
  Number: variadic([], ANY, randomInteger, { most: 2 }),
  Float: variadic([], ANY, randomFloat, { most: 2 }),
};
