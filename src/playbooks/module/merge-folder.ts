// Moves what was unpacked aside into its place, so that each file there is always either the old one or the new one.
import { posix } from "node:path";
import { type Script, sh } from "../../hosts/script.ts";
import { chmod, type FileStat } from "./file-stat.ts";
import type { ModuleHost } from "./host.ts";

const FILES_AT_ONCE = 200;

export interface Merge {
  /** The folders that replace a link to one, and that give their owner, mode and time to one that is there already. */
  readonly named: ReadonlySet<string>;
  readonly keepsNewer: boolean;
}

export async function mergeFolder(
  host: ModuleHost,
  source: string,
  dest: string,
  { named, keepsNewer }: Merge,
): Promise<void> {
  const me = await host.link.identity();
  const entries = await host.list(source);
  const top = (await host.stat(source)) as FileStat;
  const folders = [[".", top] as const, ...[...entries].filter(([, { type }]) => type === "directory")];
  const files = new Map<string, string[]>(folders.map(([name]) => [name, []]));
  for (const [name, { type }] of entries) if (type !== "directory") files.get(posix.dirname(name))?.push(name);
  const [from, to] = [(name: string) => posix.join(source, name), (name: string) => posix.join(dest, name)];
  const mv = sh`mv -f ${me.hasSelinux && "-Z"} ${keepsNewer && "-u"}`;
  // Only root can move anything out of a folder that is read-only.
  const locked = new Set(folders.filter(([, { mode }]) => me.uid !== 0 && !(mode & 0o200)).map(([name]) => name));

  function fill(name: string): Script {
    const own = (files.get(name) ?? []).map(from);
    const batches = Array.from({ length: Math.ceil(own.length / FILES_AT_ONCE) }, (_, index) =>
      own.slice(index * FILES_AT_ONCE, (index + 1) * FILES_AT_ONCE),
    );
    return sh`if [ -d ${from(name)} ]; then
      if [ ! -d ${to(name)} ] ${named.has(name) && name !== "." && sh`|| [ -h ${to(name)} ]`}; then
        rm -f -- ${to(name)}; put ${posix.dirname(to(name))} ${from(name)}
      else :
        ${batches.map((batch) => sh`put ${to(name)} ${batch}`)}
      fi
    fi`;
  }
  // A folder that was moved whole has its attributes already.
  const settle = ([name, { uid, gid, mode, mtime }]: readonly [string, FileStat]): Script =>
    named.has(name)
      ? sh`if [ -d ${from(name)} ] ${locked.has(name) && sh`|| true`}; then
          ${me.uid === 0 && sh`chown ${`${uid}:${gid}`} -- ${to(name)}`}
          ${chmod(mode, to(name))}; touch -m -d ${`@${mtime}`} -- ${to(name)}
        fi`
      : chmod(mode, to(name));

  await host.alter(
    `unpack into ${dest}`,
    sh`put() {
      into=$1; shift
      if [ "$(stat -L -c %d -- "$into")" = ${top.dev} ]; then ${mv} -t "$into" -- "$@"; return; fi
      # A move to another file system is a copy, so it ends beside the files that it is to replace.
      draft=$(mktemp -d -p "$into" .specwave.XXXXXXXXXX); trap 'rm -rf -- "$draft"' EXIT
      mv -t "$draft" -- "$@"
      for each; do ${mv} -t "$into" -- "$draft/${{ code: "${each##*/}" }}"; done
      rm -rf -- "$draft"
    }
    ${[...locked].map((name) => sh`chmod u+w -- ${from(name)}`)}
    ${folders.map(([name]) => fill(name))}
    ${folders
      .filter(([name]) => named.has(name) || locked.has(name))
      .reverse()
      .map(settle)}`,
  );
}
