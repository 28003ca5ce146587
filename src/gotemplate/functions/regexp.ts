import type { RE2JS } from "re2js";
import { decode, encode } from "../go/bytes.ts";
import { ANY, fn, variadic } from "../go/signature.ts";
import { type GoFunction, nilIfEmpty, stringList, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { TEXT, toCount, toText } from "./convert.ts";

interface Match {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  /** By number and by name. */
  readonly groups: ReadonlyMap<string, string>;
}

const patterns = new Map<string, RE2JS>();
const MOST_KEPT = 1000;

/** RE2, as in Go: other syntax than JavaScript's, and no pattern can take exponential time. */
export async function findMatches(pattern: string, text: string, most = -1): Promise<Match[]> {
  const compiled = patterns.get(pattern) ?? (await import("re2js")).RE2JS.compile(decode(pattern));
  if (patterns.size < MOST_KEPT) patterns.set(pattern, compiled);
  const matcher = compiled.matcher(text);
  const numbers = Array.from({ length: compiled.groupCount() + 1 }, (_, index) => index);
  const names = [...numbers, ...Object.keys(compiled.namedGroups())];
  const matches: Match[] = [];
  for (let from = 0; from <= text.length && matches.length !== most && matcher.find(from); ) {
    const [start, end] = [matcher.start(), matcher.end()];
    from = start === end ? end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1) : end;
    // Go takes no empty match that touches the one before.
    if (start === end && start === matches.at(-1)?.end) continue;
    const groups = new Map(names.map((name) => [String(name), matcher.group(name) ?? ""]));
    checkLimit("items", matches.push({ start, end, text: text.slice(start, end), groups }));
  }
  return matches;
}

function expand(replacement: string, { groups }: Match): string {
  return replacement.replace(
    /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu,
    (whole, braced?: string, bare?: string) => (whole === "$$" ? "$" : (groups.get(braced ?? bare ?? "") ?? "")),
  );
}

function replacer(substitute: (replacement: string, match: Match) => string): GoFunction {
  return fn([TEXT, TEXT, TEXT], async (pattern, replacement, input) => {
    const text = decode(input);
    let output = "";
    let done = 0;
    for (const match of await findMatches(pattern, text)) {
      output += text.slice(done, match.start) + substitute(decode(replacement), match);
      done = match.end;
      checkLimit("bytes", output.length);
    }
    return encode(output + text.slice(done));
  });
}

async function findAll(pattern: string, most: number, text: string): Promise<string[]> {
  return (await findMatches(pattern, text, most)).map((match) => match.text);
}

async function split(pattern: string, most: number, text: string): Promise<string[]> {
  const matches = await findMatches(pattern, text, most);
  if (most === 0) return [];
  if (pattern !== "" && text === "") return [""];
  const parts: string[] = [];
  let [start, end] = [0, 0];
  for (const match of matches) {
    if (parts.length === most - 1) break;
    end = match.start;
    if (match.end !== 0) parts.push(text.slice(start, end));
    start = match.end;
  }
  return end === text.length ? parts : [...parts, text.slice(start)];
}

/** Takes a pattern, perhaps a count, and the input. */
function lister(list: (pattern: string, most: number, text: string) => Promise<string[]>): GoFunction {
  const call = async (pattern: string, rest: Value[]): Promise<Value> => {
    const [input = null, most = -1n] = rest.toReversed();
    const found = await list(pattern, toCount(most), decode(toText(input)));
    const strings = stringList(found.map(encode));
    return list === split && most !== 0n ? strings : nilIfEmpty(strings);
  };
  return variadic([TEXT], ANY, call, { least: 1, most: 2 });
}

export const regexp = {
  Find: fn([TEXT, TEXT], async (pattern, input) => encode((await findAll(pattern, 1, decode(input))).join(""))),
  FindAll: lister(findAll),
  Match: fn([TEXT, TEXT], async (pattern, input) => (await findAll(pattern, 1, decode(input))).length > 0),
  QuoteMeta: fn([TEXT], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")),
  Replace: replacer(expand),
  ReplaceLiteral: replacer((replacement) => replacement),
  Split: lister(split),
};
