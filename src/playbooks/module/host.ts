import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { sh } from "../../hosts/script.ts";
import { fail } from "./define.ts";
import {
  type Attributes,
  changePermissions,
  differences,
  type FileStat,
  octal,
  parseStat,
  STAT_FORMAT,
} from "./file-stat.ts";
import { labelChanges } from "./labels.ts";
import { CHUNK_BYTES, NEW_FILE, replaceFile } from "./replace-file.ts";
import { HostShell, orFail, printContent } from "./shell.ts";
import { decode, encode } from "./text.ts";

export interface WriteOptions extends Attributes {
  /** Writes through a symbolic link, and does not replace it. */
  readonly follow?: boolean;
  readonly backup?: boolean;
  /** A command, with `%s` for the new file. If it fails, the old file stays. */
  readonly validate?: string;
  /** Makes the folders above it. */
  readonly parents?: boolean;
  /** Writes in place where a rename is impossible, as on a file that is mounted. */
  readonly unsafe_writes?: boolean;
}

/** What is at a path. */
export interface Found {
  /** Where a link that was followed leads. */
  readonly path: string;
  readonly stat?: FileStat;
  readonly content?: Buffer;
  readonly sha1?: string;
}

export interface Written {
  readonly changed: boolean;
  readonly contentChanged: boolean;
  readonly attributesChanged: boolean;
  readonly sha1: string;
  /** Afterwards; in check mode, as it still is. */
  readonly stat?: FileStat;
  readonly backup?: string;
}

/** A file of the host, to be copied without passing through this machine. */
export interface HostFile {
  readonly path: string;
  readonly sha1: string;
}

const LARGEST_DIFF = 104_448;
const IS_MISSING = /No such file or directory|Not a directory/;

export const sha1Of = (bytes: Buffer): string => createHash("sha1").update(bytes).digest("hex");
export const md5Of = (bytes: Buffer): string => createHash("md5").update(bytes).digest("hex");

function sourceOf(content: string | Buffer | HostFile): { source: Buffer | HostFile; sha1: string } {
  const source = typeof content === "string" ? encode(content) : content;
  return { source, sha1: Buffer.isBuffer(source) ? sha1Of(source) : source.sha1 };
}

function diffText(bytes: Buffer | undefined, size = bytes?.length ?? 0): string {
  if (size === 0) return "";
  return bytes && size <= LARGEST_DIFF && isUtf8(bytes) && !bytes.includes(0)
    ? bytes.toString()
    : `(${size} bytes that are not shown)\n`;
}

/** The host that a module works on. In check mode, each method that would change it only notes that it would. */
export class ModuleHost extends HostShell {
  async stat(path: string, { follow = false } = {}): Promise<FileStat | undefined> {
    return (await this.look(path, { follow })).stat;
  }

  /** A file's text, or `undefined` if there is no such file. `write` puts back each byte that is not UTF-8. */
  async read(path: string): Promise<string | undefined> {
    const bytes = await this.readBytes(path);
    return bytes && decode(bytes);
  }

  async readBytes(path: string): Promise<Buffer | undefined> {
    const { stat, content } = await this.look(path, { follow: true, read: "content" });
    return stat && (content ?? fail(`${path} is not a regular file`));
  }

  /** Finds out about a path in one round trip. */
  async look(
    path: string,
    { follow = false, read }: { follow?: boolean; read?: "content" | "sha1" } = {},
  ): Promise<Found> {
    const result = await this.script(sh`p=${path}
      ${follow && sh`if [ -h "$p" ]; then p=$(readlink -m -- "$p"); fi`}
      printf '%s\0' "$p"
      ${read && sh`if [ -f "$p" ] && [ ! -h "$p" ]; then stat -c ${STAT_FORMAT} -- "$p"; exec ${read === "sha1" ? "sha1sum" : "cat"} <"$p"; fi`}
      exec stat -c ${STAT_FORMAT} -- "$p"`);
    const { bytes } = result;
    const pathEnd = bytes.indexOf(0);
    const found = { path: bytes.toString("utf8", 0, pathEnd) };
    if (result.rc !== 0 && IS_MISSING.test(result.stderr)) return found;
    if (result.rc !== 0) fail(`cannot read ${path}: ${result.stderr.trim().split(": ").at(-1)}`);
    const statEnd = bytes.indexOf(10, pathEnd);
    const stat = parseStat(bytes.toString("utf8", pathEnd + 1, statEnd));
    if (!read || stat.type !== "file") return { ...found, stat };
    const rest = bytes.subarray(statEnd + 1);
    return read === "sha1"
      ? { ...found, stat, sha1: rest.toString("latin1", 0, 40) }
      : { ...found, stat, content: rest, sha1: sha1Of(rest) };
  }

  /** Everything beneath a folder, by its path from there, in order. `depth` 1 is the folder's own entries. */
  async list(
    folder: string,
    { depth = Number.POSITIVE_INFINITY, follow = false } = {},
  ): Promise<Map<string, FileStat>> {
    const { stdout } = orFail(
      await this.script(sh`cd -- ${folder}
        walk() {
          level=$1 top=$2; set --
          for each in "$top"/* "$top"/.[!.]* "$top"/..?*; do
            if [ -e "$each" ] || [ -h "$each" ]; then set -- "$@" "$each"; fi
            if [ $# = 500 ]; then stat --printf ${`${STAT_FORMAT}/%n\\0`} -- "$@" || true; set --; fi
          done
          [ $# = 0 ] || stat --printf ${`${STAT_FORMAT}/%n\\0`} -- "$@" || true
          [ "$level" != ${depth} ] || return 0
          for each in "$top"/*/ "$top"/.[!.]*/ "$top"/..?*/; do
            each=${{ code: "${each%/}" }}
            if [ -d "$each" ] ${!follow && sh`&& [ ! -h "$each" ]`}; then (walk $((level + 1)) "$each"); fi
          done
        }
        walk 1 .`),
      `cannot list ${folder}`,
    );
    const rows = stdout.split("\0").filter(Boolean);
    const entries = rows.map(
      (row) => [row.slice(row.indexOf("/") + 3), parseStat(row.slice(0, row.indexOf("/")))] as const,
    );
    return new Map(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  /** Replaces a file whole, unless it is as wanted. It keeps the old owner and mode where `options` give none. */
  async write(
    path: string,
    content: string | Buffer | HostFile,
    options: WriteOptions = {},
    known?: Found,
  ): Promise<Written> {
    const { source, sha1 } = sourceOf(content);
    const found = known ?? (await this.look(path, { follow: options.follow, read: "sha1" }));
    const { stat } = found;
    if (stat && stat.type !== "file" && stat.type !== "link") fail(`${path} is a ${stat.type}, not a file`);
    if (stat && found.sha1 === sha1) {
      const changed = await this.setAttributes(found.path, options, stat);
      return {
        changed,
        contentChanged: false,
        attributesChanged: changed,
        sha1,
        stat: changed ? await this.stat(found.path) : stat,
      };
    }
    if (this.settings.diff) await this.#noteContent(found, source);
    const replaced = this.settings.check ? { stat } : await replaceFile(this, found, source, options);
    this.changed = true;
    const attributesChanged =
      Object.keys(differences(stat ?? NEW_FILE, options, (await this.link.identity()).umask)).length > 0;
    return { changed: true, contentChanged: true, attributesChanged, sha1, ...replaced };
  }

  /**
   * As `write`, but it compares with what a link leads to. If that differs, the link gives way to a file with the same
   * owner and mode, so that what was private stays so.
   */
  async overwrite(
    path: string,
    content: string | Buffer | HostFile,
    options: WriteOptions = {},
    known?: Found,
  ): Promise<Written> {
    const found = known ?? (await this.look(path, { follow: true, read: "sha1" }));
    return this.write(path, content, options, found.sha1 === sourceOf(content).sha1 ? found : { ...found, path });
  }

  /** Removes a file, a link or a whole folder, and says whether it was there. */
  async remove(written: string): Promise<boolean> {
    // With a final slash, rm would empty the folder that a link leads to.
    const path = written.replace(/(?<=[^/])\/+$/, "");
    const stat = await this.stat(path);
    if (!stat) return false;
    this.noteDiff(path, { state: stat.type }, { state: "absent" });
    await this.alter(`remove ${path}`, sh`rm -rf -- ${path}`);
    return true;
  }

  /** Makes a folder and those above it. Each that it makes gets the attributes, and so does the folder itself. */
  async makeFolder(path: string, attributes: Attributes = {}, known?: Found): Promise<boolean> {
    const { stat, path: real } = known ?? (await this.look(path, { follow: true }));
    if (stat && stat.type !== "directory") fail(`${path} is there already, and is a ${stat.type}`);
    if (stat) return this.setAttributes(real, attributes, stat);
    this.noteDiff(path, { state: "absent" }, { state: "directory" });
    const made = await this.alter(
      `make the folder ${path}`,
      sh`make() {
        case $1 in ?*/*) [ -d "${{ code: "${1%/*}" }}" ] || make "${{ code: "${1%/*}" }}" ;; esac
        [ ! -d "$1" ] || return 0
        # Another host may be this same machine, and may just have made it.
        mkdir -- "$1" || [ -d "$1" ]
        stat --printf ${`${STAT_FORMAT}/%n\\0`} -- "$1"
      }
      make ${posix.normalize(real).replace(/(?<=.)\/$/, "")}`,
    );
    const shown = this.diffs.length;
    for (const row of made?.stdout.split("\0").filter(Boolean) ?? []) {
      const split = row.indexOf("/");
      await this.setAttributes(row.slice(split + 1), attributes, parseStat(row.slice(0, split)));
    }
    this.diffs.length = shown;
    return true;
  }

  /** Sets the mode, the owner and the rest of what is at a path, and says whether any differed. */
  async setAttributes(path: string, attributes: Attributes, known?: FileStat): Promise<boolean> {
    const stat = known ?? (await this.stat(path)) ?? fail(`${path} does not exist`);
    const changes = differences(stat, attributes, (await this.link.identity()).umask);
    const scripts = [...changePermissions(path, stat, changes), ...(await labelChanges(this, path, attributes))];
    if (scripts.length === 0) return false;
    const fields = Object.keys(changes) as (keyof typeof changes)[];
    const show = (of: typeof changes): object =>
      Object.fromEntries(fields.map((key) => [key, key === "mode" ? octal(of.mode ?? 0) : of[key]]));
    this.noteDiff(path, show(stat), show(changes));
    await this.alter(`set the owner or mode of ${path}`, sh`${scripts}`);
    return true;
  }

  /** Copies a file to a name with the time in it, as `backup: true` does, and gives that name. */
  async backUp(path: string): Promise<string> {
    const copy = sh`to=${path}.$$.$(date +%Y-%m-%d@%H:%M:%S)~
      n=$$; while [ -e "$to" ]; do n=$((n + 1)); to=${path}.$n.$(date +%Y-%m-%d@%H:%M:%S)~; done
      cp -p -- ${path} "$to"; printf %s "$to"`;
    return orFail(await this.script(copy), `cannot back up ${path}`).stdout;
  }

  /** Gives `work` a private folder on the host, and removes it afterwards. It is made in check mode too. */
  async inTemporaryFolder<T>(work: (folder: string) => Promise<T>, parent?: string): Promise<T> {
    const make = sh`mktemp -d ${parent === undefined ? ["-t", "specwave.XXXXXXXXXX"] : ["-p", parent, ".specwave.XXXXXXXXXX"]}`;
    const folder = orFail(await this.script(make), "cannot make a temporary folder").stdout.trimEnd();
    try {
      return await work(folder);
    } finally {
      await this.script(sh`rm -rf -- ${folder} || { chmod -R u+rwX -- ${folder}; rm -rf -- ${folder}; }`).catch(
        () => {},
      );
    }
  }

  /** Puts bytes at a path that no one else uses, such as one in a temporary folder. It counts as no change. */
  async upload(path: string, bytes: Buffer): Promise<void> {
    for (let start = 0; start === 0 || start < bytes.length; start += CHUNK_BYTES) {
      const send = sh`umask 077; ${printContent(bytes.subarray(start, start + CHUNK_BYTES))} >>${path}`;
      orFail(await this.script(send), `cannot write ${path}`);
    }
  }

  async #noteContent({ path, stat, content }: Found, source: Buffer | HostFile): Promise<void> {
    const small = async (file: string, size = 0): Promise<string> =>
      diffText(size > 0 && size <= LARGEST_DIFF ? await this.readBytes(file) : undefined, size);
    const before = content ? diffText(content) : stat?.type === "file" ? await small(path, stat.size) : "";
    this.noteDiff(
      path,
      before,
      Buffer.isBuffer(source) ? diffText(source) : await small(source.path, (await this.stat(source.path))?.size),
    );
  }
}
