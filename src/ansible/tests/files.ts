import { lstatSync, type Stats } from "node:fs";
import { readBytes } from "../../core/files.ts";
import { type Builtin, type BuiltinTable, builtin, type Call } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import type { Value } from "../../jinja/values/value.ts";
import { joinPath } from "../filters/paths.ts";
import { tryStat } from "../glob.ts";

function locate({ context }: Call, value: Value): string {
  const path = needText(value, "a path");
  return path && joinPath(context.baseDir, path);
}

const pathTest = (holds: (path: string) => boolean | undefined): Builtin =>
  builtin("", (call, input) => holds(locate(call, input)) ?? false);

const needStat = (path: string): Stats => tryStat(path) ?? fail(`${path} does not exist`);

function isMount(path: string): boolean {
  const [own, parent] = [tryStat(path, lstatSync), tryStat(`${path}/..`)];
  if (!own || !parent || own.isSymbolicLink()) return false;
  return own.dev !== parent.dev || own.ino === parent.ino;
}

const abs = builtin("", (_, input) => needText(input, "a path").startsWith("/"));
const directory = pathTest((path) => tryStat(path)?.isDirectory());
const file = pathTest((path) => tryStat(path)?.isFile());
const link = pathTest((path) => tryStat(path, lstatSync)?.isSymbolicLink());
const mount = pathTest(isMount);
const sameFile = builtin("f2", (call, first, second) => {
  const [a, b] = [needStat(locate(call, first)), needStat(locate(call, second))];
  return a.dev === b.dev && a.ino === b.ino;
});

/** They look at the machine that renders, as Ansible's do. */
export const FILE_TESTS: BuiltinTable = {
  ...{ abs, is_abs: abs, directory, is_dir: directory, file, is_file: file, link, is_link: link },
  ...{ mount, is_mount: mount, same_file: sameFile, is_same_file: sameFile },
  exists: pathTest((path) => tryStat(path) !== undefined),
  link_exists: pathTest((path) => tryStat(path, lstatSync) !== undefined),
  vaulted_file: {
    ...pathTest((path) => readBytes(path).toString("latin1", 0, 14) === "$ANSIBLE_VAULT"),
    since: "2.20",
  },
};
