import { isPlainObject } from "../../core/data.ts";
import {
  concatText,
  type MarkedJson,
  type MarkedText,
  mapText,
  type Path,
  plainText,
  secretText,
} from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import type { PlannedRelease } from "../../model/release.ts";
import type { Connection, PlannedFile, PlannedHost } from "../../model/service.ts";

// A unit as named texts, which are equal only when the units deploy the same. Whatever field is not named here is
// compared too, so one that is added to the plan cannot slip through.

export type Parts = ReadonlyMap<string, MarkedText>;

/** The part that lists which numbers a chart gets as integers. */
export const INTEGERS = "integers from sets";

const isMarked = (value: unknown): value is MarkedText =>
  isPlainObject(value) && typeof value.text === "string" && Array.isArray(value.secrets);

function leavesOf(value: unknown, path: Path, isLeaf: (value: unknown) => boolean): [Path, unknown][] {
  if (typeof value !== "object" || value === null || isLeaf(value)) return [[path, value]];
  const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value).sort();
  if (keys.length === 0) return [[path, value]];
  return keys.flatMap((key) => leavesOf(Reflect.get(value, key), [...path, key], isLeaf));
}

function quoted(value: unknown): MarkedText | string {
  if (!isMarked(value)) return JSON.stringify(value);
  return concatText(['"', mapText(value, (part) => JSON.stringify(part).slice(1, -1)), '"']);
}

/** A line for each field of plan data. */
export function describe(fields: object): MarkedText {
  const leaves = leavesOf(fields, [], isMarked).filter(([path, value]) => path.length > 0 && value !== undefined);
  const filled = leaves.filter(([, value]) => isMarked(value) || typeof value !== "object" || value === null);
  return concatText(filled.flatMap(([path, value]) => [`${formatPath(path)}: `, quoted(value), "\n"]));
}

/** A line for each value. Beneath a secret path the keys are secret too. */
function describeValues({ json, secrets, secretKeys = [] }: MarkedJson): MarkedText {
  const lines = leavesOf(json, [], () => false).filter(([path]) => path.length > 0);
  return concatText(
    lines.flatMap(([path, value]) => {
      const line = `${formatPath(path)}: ${JSON.stringify(value)}`;
      const marked = secrets.find((prefix) => prefix.every((step, index) => String(step) === String(path[index])));
      const hiddenKey = (marked ?? path).findIndex((step) => secretKeys.includes(String(step)));
      const secret = hiddenKey < 0 ? marked : path.slice(0, hiddenKey);
      if (!secret) return [line, "\n"];
      const shown =
        secret.length === 0
          ? 0
          : formatPath(path.slice(0, secret.length)).length + (secret.length === path.length ? 2 : 0);
      return [line.slice(0, shown), secretText(line.slice(shown)), "\n"];
    }),
  );
}

export function partOfFile({ role, path, instance }: PlannedFile): string {
  if (role === "file") return path;
  return path.endsWith(".timer") ? "timer" : [role, instance].filter(Boolean).join(" of ");
}

export function partsOfHost(host: PlannedHost): Parts {
  const { name, connection, sources, files, packages, artifact, stopped, ...others } = host;
  const { version, keep, ...shipped } = artifact ?? {};
  const onChange = Object.fromEntries(files.map((file) => [partOfFile(file), file.onChange]));
  const settings = { ...others, artifact: { version, keep }, on_change: onChange };
  const permissions = files.map((file) => {
    const { role, path, content, mode, owner, group, blob, instance, onChange, ...rest } = file;
    return `${partOfFile(file)}: ${mode} ${owner}:${group}${describe(rest).text}\n`;
  });
  const wanted = packages.map(
    ({ name, version, ...rest }) => `${name}${version ? `=${version}` : ""}${describe(rest).text}\n`,
  );
  return new Map([
    ...files.map((file) => [partOfFile(file), file.content] as const),
    ["artifact", describe(shipped)],
    ["state", plainText(stopped ? "stopped\n" : "running\n")],
    ["permissions", plainText(permissions.sort().join(""))],
    ["packages", plainText(wanted.sort().join(""))],
    ["settings", describe(settings)],
  ]);
}

function partsOfRelease({
  kind,
  id,
  needs,
  stores,
  valueFiles,
  chart,
  values,
  integers,
  ...options
}: PlannedRelease): Parts {
  return new Map([
    ["chart", describe(chart)],
    ["values", describeValues(values)],
    [
      INTEGERS,
      plainText(
        integers
          .map((path) => `${formatPath(path)}\n`)
          .sort()
          .join(""),
      ),
    ],
    ["options", describe(options)],
  ]);
}

/** The parts that belong to no host. */
export function partsOfUnit(unit: PlannedUnit): Parts {
  if (unit.kind === "release") return partsOfRelease(unit);
  if (unit.kind === "task") {
    const { kind, id, needs, labels, host, playbook, ...task } = unit;
    if (playbook) {
      const { setting, inputs, ...named } = playbook;
      return new Map([["task", describe({ ...named, triggers: task.triggers })]]);
    }
    return new Map([["task", describe({ ...task, host: host?.name })]]);
  }
  const { kind, id, needs, labels, group, hosts, protect, adopt, roles, renamedFrom, ...others } = unit;
  const { serial, autoRollback, stableSeconds, pauseSeconds, delegates, ...rest } = others;
  return new Map([["settings", describe({ ...rest, roles: roles?.names })]]);
}

/** What shapes a rollout without being deployed. */
export function rolloutOf(unit: PlannedUnit): MarkedText {
  const needs = Object.fromEntries(unit.needs.map((need) => [need.unit, need.type]));
  if (unit.kind !== "service") return describe({ needs, labels: unit.kind === "task" ? unit.labels : undefined });
  const { labels, serial, autoRollback, stableSeconds: stable, protect, adopt, roles } = unit;
  const rolesInventory = roles && { inventory: roles.inventory };
  return describe({
    needs,
    labels,
    serial,
    auto_rollback: autoRollback,
    stable,
    pause: unit.pauseSeconds,
    renamed_from: unit.renamedFrom,
    drain_hosts: unit.delegates,
    protect,
    adopt,
    roles: rolesInventory,
  });
}

/** How a host is reached. */
export function routeOf({ type, address, sshArgs, privateKeyFile: key, hostKeys, ...rest }: Connection): MarkedText {
  return describe({
    address: type === "local" ? "this machine" : address,
    key,
    hostKey: hostKeys?.join(", "),
    arguments: sshArgs.join(" ") || undefined,
    ...rest,
  });
}

/** Plan data with each of its texts rewritten. */
export function relocated<T>(data: T, relocate: (text: string) => string): T {
  if (typeof data === "string") return relocate(data) as T;
  if (Array.isArray(data)) return data.map((item) => relocated(item, relocate)) as T;
  if (isMarked(data) && relocate(data.text) !== data.text) return { ...data, ...mapText(data, relocate) };
  if (!isPlainObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, relocated(value, relocate)])) as T;
}
