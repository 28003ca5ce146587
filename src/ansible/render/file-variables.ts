import { statSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { Timestamp } from "../../core/data.ts";
import { callMethod, formatString } from "../../jinja/methods/index.ts";
import { fromTimestamp, now } from "../../jinja/values/datetime.ts";
import type { Value } from "../../jinja/values/value.ts";
import type { EngineState } from "../engine-state.ts";
import { DEFAULT_MANAGED } from "../variables/magic.ts";

/** The template file being rendered, and a count of the times that a template has asked about it. */
export const currentFile = { path: undefined as string | undefined, reads: 0 };

export function whileRendering<Result>(path: string | undefined, run: () => Result): Result {
  const outer = currentFile.path;
  currentFile.path = path;
  try {
    return run();
  } finally {
    currentFile.path = outer;
  }
}

function modified(path: string | undefined): Value {
  if (path === undefined) return now(false);
  const time = statSync(path).mtime;
  const date = { year: time.getFullYear(), month: time.getMonth() + 1, day: time.getDate() };
  const [hour, minute, second] = [time.getHours(), time.getMinutes(), time.getSeconds()];
  return fromTimestamp(new Timestamp(date, { hour, minute, second, microsecond: time.getMilliseconds() * 1000 }));
}

function owner(path: string | undefined): string {
  const user = userInfo();
  const uid = path === undefined ? user.uid : statSync(path).uid;
  return uid === user.uid ? user.username : String(uid);
}

const FILE_VARIABLES: ReadonlyMap<string, (path: string | undefined) => Value> = new Map([
  ["template_host", (): Value => hostname()],
  ["template_path", (path?: string) => path ?? "<template>"],
  ["template_fullpath", (path?: string) => path ?? "<template>"],
  ["template_destpath", () => null],
  ["template_mtime", modified],
  ["template_uid", owner],
  ["template_run_date", () => now(false)],
]);

/** ansible.cfg's text may name `{host}`, `{uid}` and `{file}`, and the file's time with `%` codes. */
function managedText(format: string, project: EngineState): Value {
  if (!/[{%]/.test(format)) return format;
  const fields = { host: "template_host", uid: "template_uid", file: "template_path" };
  const get = (name: string) =>
    Object.hasOwn(fields, name) ? fileVariable(fields[name as "host"], project) : undefined;
  return callMethod(fileVariable("template_mtime", project) ?? null, "strftime", formatString(format, [], { get }));
}

/** The variables that the template module adds. */
export function fileVariable(name: string, project: EngineState): Value | undefined {
  if (name === "ansible_managed") return managedText(project.options.ansibleManaged ?? DEFAULT_MANAGED, project);
  const find = FILE_VARIABLES.get(name);
  if (find) currentFile.reads++;
  return find?.(currentFile.path);
}
