import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { causeOf, readBytes, rewriteFiles } from "../../core/files.ts";
import type { TemplateEnvironment } from "../environment.ts";
import { decode, encode } from "../go/bytes.ts";
import { UNITS } from "../go/duration.ts";
import { fn } from "../go/signature.ts";
import { GoTime } from "../go/time.ts";
import { GoInteger, GoRecord, int64, type Members, stringList, type Value } from "../go/values.ts";
import { localZone } from "../go/zone.ts";
import { checkLimit } from "../limits.ts";
import { BYTES, TEXT } from "./convert.ts";
import { cleanPath } from "./path.ts";

class FileMode extends GoInteger {
  constructor(
    private readonly permissions: number,
    private readonly isFolder: boolean,
  ) {
    super("fs.FileMode", BigInt(permissions + (isFolder ? 2 ** 31 : 0)), "uint32");
  }

  override toString(): string {
    const letters = [..."rwxrwxrwx"].map((letter, index) => (this.permissions & (0o400 >> index) ? letter : "-"));
    return (this.isFolder ? "d" : "-") + letters.join("");
  }

  override members(): Members {
    return {
      IsDir: () => this.isFolder,
      IsRegular: () => !this.isFolder,
      Perm: () => new FileMode(this.permissions, false),
      String: () => this.toString(),
    };
  }
}

function fileInfo(path: string, stats: Stats, { env }: TemplateEnvironment): Value {
  return new GoRecord("fs.FileInfo", {
    Name: () => encode(basename(path)),
    Size: () => int64(BigInt(stats.size)),
    IsDir: () => stats.isDirectory(),
    Mode: () => new FileMode(stats.mode & 0o777, stats.isDirectory()),
    ModTime: () => new GoTime({ nanoseconds: BigInt(stats.mtime.getTime()) * UNITS.ms, zone: localZone(env.TZ) }),
  });
}

const namesIn = (folder: string): string[] => readdirSync(folder).map(encode).sort();

/** Where a path leads once links are followed, though its last parts may not exist yet. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}

export function fileFunctions(host: TemplateEnvironment, hasReadSecret: () => boolean): Members {
  const locate = (path: string): string => resolve(host.baseDir, decode(path));
  const exists = (path: string): boolean => path !== "" && existsSync(locate(path));
  const reading = (read: (path: string) => Value) =>
    fn([TEXT], (path) => {
      try {
        statSync(locate(path));
      } catch (error) {
        throw new Error(`cannot read ${decode(path)}: ${causeOf(error)}`);
      }
      return read(path);
    });

  function walk(path: string, found: string[]): string[] {
    checkLimit("items", found.push(path));
    const stats = (found.length === 1 ? statSync : lstatSync)(locate(path));
    if (stats.isDirectory()) for (const name of namesIn(locate(path))) walk(cleanPath(`${path}/${name}`), found);
    return found;
  }

  function write(path: string, content: Buffer): string {
    const target = realPathOf(locate(path));
    if (!target.startsWith(realPathOf(host.baseDir) + sep)) throw new Error(`${decode(path)} is outside the project`);
    if (hasReadSecret()) throw new Error("a template that has read a secret cannot write a file");
    rewriteFiles([{ path: target, content, mode: 0o644 }]);
    return "";
  }

  return {
    Exists: fn([TEXT], exists),
    IsDir: fn([TEXT], (path) => exists(path) && statSync(locate(path)).isDirectory()),
    Read: fn([TEXT], (path) => readBytes(locate(path), { label: decode(path) }).toString("latin1")),
    ReadDir: reading((path) => stringList(namesIn(locate(path)))),
    Stat: reading((path) => fileInfo(locate(path), statSync(locate(path)), host)),
    Walk: reading((path) => stringList(walk(path, []))),
    Write: fn([TEXT, BYTES], write),
  };
}
