import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { formatOrigin, type Origin, type Problem, throwIfAny } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { log } from "../../core/log.ts";

export interface SpecPattern {
  readonly pattern: string;
  readonly at: Origin;
}

const globbing = (): typeof import("tinyglobby") => createRequire(import.meta.url)("tinyglobby");
const isDynamicPattern = (pattern: string): boolean => globbing().isDynamicPattern(pattern);

/** `specs/*.yml`, in a folder of ordinary files. To list that takes less time than to load the library. */
function tryListFolder(root: string, pattern: string): string[] | undefined {
  const [, folder, ending] = /^((?:\w[\w-]*\/)+)\*(\.\w+)$/.exec(pattern) ?? [];
  if (!folder || !ending) return undefined;
  try {
    const entries = readdirSync(resolve(root, folder), { withFileTypes: true }).filter(({ name }) =>
      name.endsWith(ending),
    );
    const areOrdinary = entries.every((entry) => entry.isFile() && /^\w[\w.@-]*$/.test(entry.name));
    return areOrdinary ? entries.map(({ name }) => folder + name) : undefined;
  } catch {
    return undefined;
  }
}

function expand(root: string, pattern: string, ignore: readonly string[]): string[] {
  if (pattern === "") return [];
  const listed = ignore.length === 0 ? tryListFolder(root, pattern) : undefined;
  return listed ?? globbing().globSync(pattern, { cwd: root, ignore, expandDirectories: false });
}

/** The part of a pattern before its first wildcard. */
const fixedPart = (pattern: string): string => (isDynamicPattern(pattern) ? fixedPart(dirname(pattern)) : pattern);

/** Folder by folder, as Python sorts paths: templates see this order in `ports`. */
const sortKey = (path: string): string => path.replaceAll("/", "\0");

/** The spec files that the patterns name, each once. A pattern that starts with `!` leaves files out. */
export function findSpecFiles(root: string, patterns: readonly SpecPattern[]): string[] {
  const ignore = patterns.filter(({ pattern }) => pattern.startsWith("!")).map(({ pattern }) => pattern.slice(1));
  const files = new Set<string>();
  const problems: Problem[] = [];
  for (const { pattern, at } of patterns.filter((each) => !each.pattern.startsWith("!"))) {
    const found = expand(root, pattern, ignore);
    for (const file of found) files.add(displayPath(root, file));
    if (found.length > 0) continue;
    const message = `no spec file matches "${pattern}"`;
    if (isDynamicPattern(pattern) && existsSync(resolve(root, fixedPart(pattern))))
      log.warn(`${formatOrigin(at)}: ${message}`);
    else
      problems.push({ at, message, hint: 'give a file or a glob such as "specs/*.yml", relative to the project root' });
  }
  throwIfAny(problems);
  return [...files].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}
