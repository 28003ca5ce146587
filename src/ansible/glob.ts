import { readdirSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";

/** `undefined` for whatever cannot be reached, as Python's `os.path` treats it. */
export function tryStat(path: string, stat: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return stat(path);
  } catch {
    return undefined;
  }
}

export function wildcardToRegex(wildcard: string): RegExp {
  const source = wildcard.replace(
    /\*+|\?|\[(!?)(\][^\]]*|[^\]]+)\]|[\\^$.+()[\]{}|]/g,
    (token, negated?: string, set?: string) => {
      if (set === undefined) return token.startsWith("*") ? ".*" : token === "?" ? "." : `\\${token}`;
      const members = set.replace(/(.)-(.)/gu, (range, low: string, high: string) => (low > high ? "" : range));
      return `[${negated && "^"}${members.replace(/[\\^[\]]/g, "\\$&")}]`;
    },
  );
  return new RegExp(`^${source}$`, "su");
}

function namesIn(folder: string, wildcard: string): string[] {
  if (!/[*?[]/.test(wildcard)) return [wildcard];
  if (!tryStat(folder)?.isDirectory()) return [];
  const regex = wildcardToRegex(wildcard);
  const isVisible = (name: string): boolean => wildcard.startsWith(".") || !name.startsWith(".");
  return readdirSync(folder)
    .filter((name) => isVisible(name) && regex.test(name))
    .sort();
}

/** The files that Python's `glob` finds, spelt as the pattern is. They are sorted, where Python's order is the disk's. */
export function globFiles(pattern: string, baseDir: string): string[] {
  let prefixes = [""];
  for (const part of pattern.split("/")) {
    prefixes = prefixes.flatMap((prefix) => namesIn(resolve(baseDir, prefix), part).map((name) => `${prefix}${name}/`));
  }
  const paths = prefixes.map((prefix) => prefix.slice(0, -1));
  return paths.filter((path) => !path.endsWith("/") && tryStat(resolve(baseDir, path))?.isFile());
}
