// Python's `os.path` and `ntpath`, which differ from Node's on trailing and doubled slashes.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { posix } from "node:path";
import { type Builtin, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText, wrongType } from "../../jinja/filters/arguments.ts";
import { iterate } from "../../jinja/values/access.ts";
import { Tuple, type Value } from "../../jinja/values/value.ts";
import { environmentVariable } from "../environment.ts";
import { globFiles, tryStat } from "../glob.ts";
import { isList } from "./structures.ts";

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export function dirName(path: string): string {
  const head = path.slice(0, path.lastIndexOf("/") + 1);
  return head.replace(/\/+$/, "") || head;
}

export function joinPath(...parts: string[]): string {
  return parts.reduce((path, part) => {
    if (part.startsWith("/")) return part;
    return path === "" || path.endsWith("/") ? path + part : `${path}/${part}`;
  });
}

function normalPath(path: string): string {
  const normal = posix.normalize(path).replace(/(.)\/$/s, "$1");
  return /^\/\/(?!\/)/.test(path) ? `/${normal}` : normal;
}

function splitExtension(path: string): Tuple {
  const extension = /\.[^.]*$/.exec(baseName(path).replace(/^\.+/, ""))?.[0] ?? "";
  return new Tuple([path.slice(0, path.length - extension.length), extension]);
}

/** Follows links as far as the path exists. */
function realPath(path: string, baseDir: string): string {
  return joinPath(baseDir, path)
    .split("/")
    .reduce((resolved, part) => {
      const next = posix.join(resolved, part);
      return tryStat(next) ? realpathSync(next) : next;
    }, "/");
}

function commonPath(paths: readonly string[]): string {
  const roots = new Set(paths.map((path) => (path.startsWith("/") ? "/" : "")));
  if (roots.size !== 1) fail("commonpath needs paths that are all absolute or all relative");
  const [first = [], ...others] = paths.map((path) => path.split("/").filter((part) => part !== "" && part !== "."));
  const differsAt = first.findIndex((part, index) => others.some((other) => other[index] !== part));
  return [...roots].join("") + first.slice(0, differsAt === -1 ? undefined : differsAt).join("/");
}

const ACCOUNTS = "/etc/passwd";

function homeOf(user: string): string | undefined {
  if (user === "") return homedir();
  const accounts = existsSync(ACCOUNTS) ? readFileSync(ACCOUNTS, "utf8").split("\n") : [];
  const listed = accounts.find((line) => line.startsWith(`${user}:`))?.split(":")[5];
  return listed ?? (user === userInfo().username ? userInfo().homedir : undefined);
}

/** As in Ansible, the home is the one on the machine that renders. An unknown user stays as written. */
export function expandUser(path: string): string {
  const [prefix = "", user] = /^~([^/]*)/.exec(path) ?? [];
  const home = user === undefined ? undefined : homeOf(user);
  return home === undefined ? path : home.replace(/\/+$/, "") + path.slice(prefix.length) || "/";
}

function expandVariables(path: string): string {
  return path.replace(
    /\$(?:(\w+)|\{([^}]*)\})/g,
    (whole, bare?: string, braced?: string) => environmentVariable(bare ?? braced ?? "") ?? whole,
  );
}

/** The drive or network share, the folder, and the name. */
function splitWindowsPath(path: string): [drive: string, folder: string, name: string] {
  const drive = /^[\\/]{2}(?:\?[\\/]UNC[\\/])?[^\\/]*(?:[\\/][^\\/]*)?|^[^\\/]:/i.exec(path)?.[0] ?? "";
  const rest = path.slice(drive.length);
  const nameStart = Math.max(rest.lastIndexOf("/"), rest.lastIndexOf("\\")) + 1;
  return [drive, rest.slice(0, nameStart), rest.slice(nameStart)];
}

const pathFilter = (run: (path: string) => Value): Builtin => builtin("", (_, input) => run(needText(input, "a path")));

/** Apart, as asking for `baseDir` keeps a result from being shared. */
function baseDirFilter(run: (path: string, baseDir: string) => Value): Builtin {
  return builtin("", ({ context }, input) => run(needText(input, "a path"), context.baseDir));
}

function pathsIn(input: Value): string[] {
  if (!isList(input)) wrongType("the input", "a list of paths", input);
  const paths = iterate(input).map((path) => needText(path, "a path"));
  return paths.length > 0 ? paths : fail("the list of paths is empty");
}

export const PATH_FILTERS: BuiltinTable = {
  basename: pathFilter(baseName),
  dirname: pathFilter(dirName),
  normpath: pathFilter(normalPath),
  splitext: pathFilter(splitExtension),
  realpath: baseDirFilter(realPath),
  expanduser: pathFilter(expandUser),
  expandvars: pathFilter(expandVariables),
  fileglob: baseDirFilter(globFiles),
  path_join: builtin("", (_, input) => (typeof input === "string" ? input : joinPath(...pathsIn(input)))),
  commonpath: builtin("", (_, input) => commonPath(pathsIn(input))),
  relpath: builtin("start?", ({ context }, input, start = null) => {
    const path = needText(input, "a path") || fail("no path specified");
    const from = posix.resolve(context.baseDir, needText(start ?? ".", "start"));
    return posix.relative(from, posix.resolve(context.baseDir, path)) || ".";
  }),
  win_basename: pathFilter((path) => splitWindowsPath(path)[2]),
  win_dirname: pathFilter((path) => {
    const [drive, folder] = splitWindowsPath(path);
    return drive + (folder.replace(/[\\/]+$/, "") || folder);
  }),
  win_splitdrive: pathFilter((path) => {
    const [drive, folder, name] = splitWindowsPath(path);
    return new Tuple([drive, folder + name]);
  }),
};
