import { posix } from "node:path";
import type { output } from "zod/mini";
import { wildcardToRegex } from "../../ansible/glob.ts";
import { sh } from "../../hosts/script.ts";
import { defineModule, fail } from "../module/define.ts";
import { OTHER_ENCODINGS, pattern, splitLines } from "../module/edit.ts";
import { type FileStat, resolveMode } from "../module/file-stat.ts";
import * as p from "../module/parameters.ts";
import { ALGORITHM, checksumOf, statFields } from "../module/stat-fields.ts";

const schema = p.object({
  paths: p.list,
  patterns: p.noItems,
  excludes: p.noItems,
  use_regex: p.off,
  contains: p.maybeText,
  read_whole_file: p.off,
  file_type: p.fallback(p.choice(["any", "directory", "file", "link"]), "file"),
  age: p.maybeText,
  age_stamp: p.fallback(p.choice(["atime", "ctime", "mtime"]), "mtime"),
  size: p.maybeText,
  recurse: p.off,
  depth: p.maybeWhole,
  hidden: p.off,
  follow: p.off,
  get_checksum: p.off,
  checksum_algorithm: ALGORITHM,
  mode: p.mode,
  exact_mode: p.on,
  limit: p.maybeWhole,
  encoding: p.maybeText,
});

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const BYTES = { b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

/** A bound such as `2d` means at least that, and `-2d` at most. */
function isWithin(value: number, bound: string | undefined, units: Readonly<Record<string, number>>): boolean {
  if (bound === undefined) return true;
  const [, count, unit = ""] = /^(-?\d+)([a-z]?)$/.exec(bound.toLowerCase()) ?? [];
  const limit = Number(count) * (unit === "" ? 1 : (units[unit] ?? Number.NaN));
  if (Number.isNaN(limit)) fail(`cannot read "${bound}": give a number and one of ${Object.keys(units).join(", ")}`);
  return limit >= 0 ? value >= limit : value <= -limit;
}

function isWanted(name: string, stat: FileStat, args: output<typeof schema>, now: number): boolean {
  const fits = (each: string): boolean =>
    args.use_regex ? pattern(each).matchesStart(name) : wildcardToRegex(each).test(name);
  const mode = args.mode === undefined ? undefined : resolveMode(args.mode, { mode: 0, type: stat.type }, 0);
  return (
    (args.hidden || !name.startsWith(".")) &&
    (args.file_type === "any" || args.file_type === stat.type) &&
    (args.patterns.length === 0 || args.patterns.some(fits)) &&
    !args.excludes.some(fits) &&
    isWithin(now - stat[args.age_stamp], args.age, SECONDS) &&
    (stat.type !== "file" || isWithin(stat.size, args.size, BYTES)) &&
    (mode === undefined || (args.exact_mode ? stat.mode === mode : (stat.mode & mode) !== 0))
  );
}

export default defineModule({
  args: schema,
  aliases: {
    name: "paths",
    path: "paths",
    pattern: "patterns",
    exclude: "excludes",
    checksum: "checksum_algorithm",
    checksum_algo: "checksum_algorithm",
  },
  lacks: OTHER_ENCODINGS,
  async run({ args, host }) {
    const { contains, limit = Number.POSITIVE_INFINITY } = args;
    const now = args.age === undefined ? 0 : Number((await host.script(sh`date +%s.%N`)).stdout);
    const files: Record<string, unknown>[] = [];
    const skipped: Record<string, string> = {};
    let examined = 0;
    for (const written of args.paths) {
      const folder = await host.expand(written);
      if ((await host.stat(folder, { follow: true }))?.type !== "directory") {
        skipped[folder] = `'${folder}' is not a directory`;
        continue;
      }
      for (const [name, stat] of await host.list(folder, {
        depth: args.recurse ? args.depth || undefined : 1,
        follow: args.follow,
      })) {
        if (files.length === limit) break;
        examined++;
        if (!isWanted(posix.basename(name), stat, args, now)) continue;
        const path = posix.join(folder, name);
        if (contains !== undefined && args.file_type === "file") {
          const text = (await host.read(path)) ?? "";
          if (
            !(args.read_whole_file
              ? pattern(contains).search(text)
              : splitLines(text).some((line) => pattern(contains).matchesStart(line)))
          )
            continue;
        }
        const checksum =
          args.get_checksum && stat.type === "file" ? await checksumOf(host, path, args.checksum_algorithm) : undefined;
        files.push({ ...statFields(path, stat), checksum });
      }
    }
    const msg =
      files.length === limit
        ? "Limit of matches reached"
        : Object.keys(skipped).length > 0
          ? "Not all paths examined, check warnings for details"
          : "All paths examined";
    return { files, matched: files.length, examined, skipped_paths: skipped, msg };
  },
});
