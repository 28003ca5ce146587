import { posix } from "node:path";
import { decode } from "../go/bytes.ts";
import { fn, variadic } from "../go/signature.ts";
import { stringList } from "../go/values.ts";
import { TEXT } from "./convert.ts";

export const cleanPath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/s, "");

function split(path: string): [folder: string, file: string] {
  const start = path.lastIndexOf("/") + 1;
  return [path.slice(0, start), path.slice(start)];
}

function relative(base: string, target: string): string {
  const partsOf = (path: string): string[] =>
    cleanPath(path)
      .split("/")
      .filter((part) => part !== "" && part !== ".");
  const [from, to] = [partsOf(base), partsOf(target)];
  while (from.length > 0 && from[0] === to[0]) for (const parts of [from, to]) parts.shift();
  if (base.startsWith("/") !== target.startsWith("/") || from[0] === "..") {
    throw new Error(`cannot make ${decode(target)} relative to ${decode(base)}`);
  }
  return [...from.map(() => ".."), ...to].join("/") || ".";
}

const CLASS_CHARACTER = String.raw`(?:\\.|[^\\\]-])`;
const CLASS_RANGE = new RegExp(`(${CLASS_CHARACTER})(?:-(${CLASS_CHARACTER}))?`, "gsu");
const GLOB_PART = new RegExp(String.raw`\*+|\\.|\[\^?(?:${CLASS_CHARACTER}(?:-${CLASS_CHARACTER})?)+\]|.`, "gsu");

const codeOf = (character: string): number => [...character].at(-1)?.codePointAt(0) ?? 0;

/** The positions in `name` that a part of a pattern can lead to from `start`. */
function advance(part: string, name: readonly string[], start: number): number[] {
  if (part.startsWith("*")) {
    const slash = name.indexOf("/", start);
    return Array.from({ length: (slash < 0 ? name.length : slash) - start + 1 }, (_, index) => start + index);
  }
  const character = name[start];
  return character !== undefined && matchesOne(part, codeOf(character)) ? [start + 1] : [];
}

function matchesOne(part: string, code: number): boolean {
  if (part === "?") return code !== codeOf("/");
  if (!part.startsWith("[")) return code === codeOf(part);
  const negated = part.startsWith("[^");
  const ranges = [...part.slice(negated ? 2 : 1, -1).matchAll(CLASS_RANGE)];
  return negated !== ranges.some(([, low = "", high = low]) => codeOf(low) <= code && code <= codeOf(high));
}

function match(pattern: string, name: string): boolean {
  const parts: string[] = decode(pattern).match(GLOB_PART) ?? [];
  if (parts.includes("[") || parts.includes("\\")) throw new Error("syntax error in the pattern");
  const characters = [...decode(name)];
  let positions = [0];
  for (const part of parts) positions = [...new Set(positions.flatMap((start) => advance(part, characters, start)))];
  return positions.includes(characters.length);
}

export const path = {
  Base: fn([TEXT], (text) => (text === "" ? "." : posix.basename(text) || "/")),
  Clean: fn([TEXT], cleanPath),
  Dir: fn([TEXT], (text) => cleanPath(split(text)[0])),
  Ext: fn([TEXT], (text) => /\.[^./]*$/.exec(text)?.[0] ?? ""),
  IsAbs: fn([TEXT], (text) => text.startsWith("/")),
  Join: variadic([], TEXT, (parts) => (parts.some(Boolean) ? cleanPath(posix.join(...parts)) : "")),
  Match: fn([TEXT, TEXT], match),
  Split: fn([TEXT], (text) => stringList(split(text))),
};

export const filepath = {
  ...path,
  Rel: fn([TEXT, TEXT], relative),
  FromSlash: fn([TEXT], (text) => text),
  ToSlash: fn([TEXT], (text) => text),
  VolumeName: fn([TEXT], () => ""),
};
