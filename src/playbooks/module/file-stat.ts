// What a file on a host is like, and the commands that change that.
import { type Script, sh } from "../../hosts/script.ts";
import { fail } from "./define.ts";

export interface FileStat {
  readonly type: "file" | "directory" | "link" | "socket" | "fifo" | "block" | "character";
  /** The permission bits. */
  readonly mode: number;
  readonly size: number;
  readonly uid: number;
  readonly gid: number;
  /** The name, or the number if there is none. */
  readonly owner: string;
  readonly group: string;
  readonly atime: number;
  readonly mtime: number;
  readonly ctime: number;
  readonly nlink: number;
  readonly inode: number;
  readonly dev: number;
  readonly blocks: number;
  readonly blockSize: number;
}

/** What is left out stays as it is. */
export interface Attributes {
  /** A number, octal text such as `"0644"`, or symbolic text such as `"u=rw,go=r"`. */
  readonly mode?: string | number;
  readonly owner?: string;
  readonly group?: string;
  /** As `chattr` takes them. */
  readonly attributes?: string;
  readonly seuser?: string;
  readonly serole?: string;
  readonly setype?: string;
  readonly selevel?: string;
}

export const STAT_FORMAT = "%f:%s:%u:%g:%.6X:%.6Y:%.6Z:%h:%i:%d:%b:%o:%U:%G";
const TYPES: Readonly<Record<number, FileStat["type"]>> = {
  1: "fifo",
  2: "character",
  4: "directory",
  6: "block",
  10: "link",
  12: "socket",
};

export function parseStat(line: string): FileStat {
  const [bits = "", ...fields] = line.trim().split(":");
  const [
    size = 0,
    uid = 0,
    gid = 0,
    atime = 0,
    mtime = 0,
    ctime = 0,
    nlink = 0,
    inode = 0,
    dev = 0,
    blocks = 0,
    blockSize = 0,
  ] = fields.map(Number);
  const raw = Number.parseInt(bits, 16);
  const named = (name: string | undefined, id: number): string => (!name || name === "UNKNOWN" ? String(id) : name);
  const [owner, group] = [named(fields[11], uid), named(fields[12], gid)];
  return {
    type: TYPES[raw >> 12] ?? "file",
    mode: raw & 0o7777,
    size,
    uid,
    gid,
    owner,
    group,
    atime,
    mtime,
    ctime,
    nlink,
    inode,
    dev,
    blocks,
    blockSize,
  };
}

export const octal = (mode: number): string => `0${mode.toString(8).padStart(3, "0")}`;

const CLASSES = {
  u: { shift: 6, special: 0o4000 },
  g: { shift: 3, special: 0o2000 },
  o: { shift: 0, special: 0o1000 },
} as const;

function applyClause(clause: string, start: number, isFolder: boolean, umask: number): number {
  const [, who = "", actions = ""] =
    /^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$/.exec(clause) ??
    fail(`mode must be octal or symbolic, and "${clause}" is neither`);
  let mode = start;
  for (const [, operator, letters = ""] of actions.matchAll(/([-+=])([^-+=]*)/g)) {
    for (const name of (who === "" || who.includes("a") ? "ugo" : who) as Iterable<keyof typeof CLASSES>) {
      const { shift, special } = CLASSES[name];
      const of = (letter: string): number => {
        if (letter === "s" || letter === "t") return (letter === "t") === (name === "o") ? special : 0;
        if (letter === "X") return isFolder || mode & 0o111 ? 1 << shift : 0;
        if (letter in CLASSES) return ((mode >> CLASSES[letter as "u"].shift) & 7) << shift;
        return ({ r: 4, w: 2, x: 1 }[letter as "r"] << shift) & ~(who === "" ? umask : 0);
      };
      const bits = [...letters].reduce((sum, letter) => sum | of(letter), 0);
      mode = operator === "-" ? mode & ~bits : (operator === "=" ? mode & ~((7 << shift) | special) : mode) | bits;
    }
  }
  return mode;
}

export function resolveMode(
  wanted: string | number,
  { mode, type }: Pick<FileStat, "mode" | "type">,
  umask: number,
): number {
  if (typeof wanted === "string" && !/^\s*(0o)?[0-7]+\s*$/.test(wanted)) {
    return wanted
      .split(",")
      .reduce((current, clause) => applyClause(clause, current, type === "directory", umask), mode);
  }
  const bits = typeof wanted === "number" ? wanted : Number.parseInt(wanted.replace("0o", ""), 8);
  return Number.isInteger(bits) && bits >= 0 && bits <= 0o7777
    ? bits
    : fail(`${wanted} is no mode: write it in quotes, as "0644"`);
}

export type Permissions = Pick<FileStat, "type" | "mode" | "uid" | "gid" | "owner" | "group">;

/** The fields of `found` that must change, with their new values. */
export function differences(
  found: Permissions,
  { mode, owner, group }: Attributes,
  umask: number,
): { mode?: number; owner?: string; group?: string } {
  const bits =
    mode === undefined || mode === "" || found.type === "link" ? found.mode : resolveMode(mode, found, umask);
  return {
    ...(owner && owner !== found.owner && owner !== String(found.uid) && { owner }),
    ...(group && group !== found.group && group !== String(found.gid) && { group }),
    ...(bits !== found.mode && { mode: bits }),
  };
}

/** With five digits, chmod also clears a folder's set-id bits. */
export const chmod = (mode: number, path: string): Script => sh`chmod ${mode.toString(8).padStart(5, "0")} -- ${path}`;

export function changePermissions(
  path: string,
  found: Permissions,
  { mode, owner, group }: ReturnType<typeof differences>,
): Script[] {
  const changesOwner = owner !== undefined || group !== undefined;
  // chown takes the set-id bits away.
  const bits = mode ?? (changesOwner && found.mode & 0o6000 ? found.mode : undefined);
  return [
    ...(changesOwner ? [sh`chown -h -- ${(owner ?? "") + (group === undefined ? "" : `:${group}`)} ${path}`] : []),
    ...(bits === undefined ? [] : [chmod(bits, path)]),
  ];
}

/** The fields that Ansible adds to the result of a module that has a path. */
export function describeFile(stat: FileStat | undefined): Record<string, unknown> {
  if (!stat) return {};
  const { uid, gid, owner, group, size, type, nlink } = stat;
  const state = type === "directory" || type === "link" ? type : nlink > 1 ? "hard" : "file";
  return { uid, gid, owner, group, size, state, mode: octal(stat.mode) };
}
