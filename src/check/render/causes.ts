import { originAt } from "../../core/data.ts";
import { formatOrigin } from "../../core/errors.ts";
import type { Difference } from "./compare.ts";
import { editsBehind, specEdits, type Viewpoint } from "./edits.ts";
import { type Line, settingOf } from "./lines.ts";
import type { Cause } from "./result.ts";
import type { Side } from "./side.ts";
import { type Template, type Trace, traceHost } from "./trace.ts";

// Finds the edits behind a changed line: of all that the line read on either side, what was written differently.
// This only explains a verdict. It never decides one.

export type CauseFinder = (difference: Difference) => Cause[];

interface Traced extends Viewpoint {
  readonly trace: Trace;
}

const TEXTS = ["environments", "secrets"];

/** The fields of a spec that each part of a host is made from. */
const FIELDS: Readonly<Record<string, readonly string[]>> = {
  environment: ["environments", "resources"],
  secrets: ["secrets"],
  unit: ["description", "exec", "limits", "security", "capabilities", "cli"],
  packages: ["version", "required_packages"],
  permissions: ["security", "files", "cli"],
  settings: ["deploy", "security", "cli"],
};

function templatesOf({ spec, trace }: Traced): Template[] {
  const texts = TEXTS.flatMap((key) => {
    const text = spec?.data.get(key);
    const at = spec && originAt(spec.data, [key])?.value;
    return typeof text === "string" && at ? [{ name: `service.${key}`, text, at }] : [];
  });
  return [...texts, ...trace.templates];
}

/** The lines of `side`'s templates that `other` lacks. */
function ownLines(side: Traced, other: Traced): { readonly text: string; readonly cause: Cause }[] {
  const theirs = templatesOf(other);
  return templatesOf(side).flatMap(({ name, text, at }) => {
    const known = new Set(theirs.find((each) => each.name === name)?.text.split("\n"));
    return text
      .split("\n")
      .flatMap((line, index) =>
        known.has(line) ? [] : [{ text: line, cause: { name, at: { file: at.file, line: (at.line ?? 1) + index } } }],
      );
  });
}

function templateEdits(lines: readonly Line[], side: Traced, other: Traced): Cause[] {
  const starts = lines.map(({ text }) => settingOf(text) ?? text.trim()).filter(Boolean);
  return ownLines(side, other)
    .filter(({ text }) => starts.some((start) => text.trim().startsWith(start.trim())))
    .map(({ cause }) => cause);
}

/** A text's edits are named by line instead. */
const isWholeText = ({ name }: Cause): boolean => TEXTS.some((key) => name === `service.${key}`);

function distinct(causes: readonly Cause[]): Cause[] {
  const present = causes.filter(({ removed }) => !removed);
  const chosen = present.length > 0 ? present : causes;
  const byKey = new Map(chosen.map((cause) => [`${cause.name} ${cause.at && formatOrigin(cause.at)}`, cause]));
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, cause]) => cause);
}

function causesOf({ part, removed, added }: Difference, base: Traced, tree: Traced): Cause[] {
  const reads = [
    ...removed.flatMap(({ text }) => base.trace.readsBehind(text)),
    ...added.flatMap(({ text }) => tree.trace.readsBehind(text)),
  ];
  const behind = (all: typeof reads): Cause[] =>
    all.flatMap((read) => editsBehind(read, base, tree)).filter((cause) => !isWholeText(cause));
  const direct = [
    ...behind(reads),
    ...templateEdits(added, tree, base),
    ...templateEdits(removed, base, tree).map((cause): Cause => ({ ...cause, removed: true })),
  ];
  if (direct.length > 0) return distinct(direct);
  // No read gave the line, as when a condition now leaves it out.
  const fields = (FIELDS[part] ?? ["files"]).flatMap((field) => specEdits([field], base, tree));
  const setting = settingOf([...added, ...removed][0]?.text ?? "")?.slice(0, -1);
  const named = fields.filter(({ name }) => name.endsWith(`.${setting}`));
  if (fields.length > 0) return distinct(named.length > 0 ? named : fields);
  const templates = ownLines(tree, base).map(({ cause }) => cause);
  return distinct([...behind([...base.trace.allReads, ...tree.trace.allReads]), ...templates.slice(0, 1)]);
}

function traceHosts(side: Side, name: string, hosts: readonly string[]): Promise<Map<string, Traced>> {
  const { services } = side.open;
  const spec = services?.estate.specs.find((each) => each.name === name);
  return side.within(
    async () =>
      new Map(
        services
          ? hosts.map((host) => [host, { estate: services.estate, spec, host, trace: traceHost(services, name, host) }])
          : [],
      ),
  );
}

/** Traces the hosts on which a service differs. */
export async function causeFinder(
  name: string,
  differences: readonly Difference[],
  base: Side,
  tree: Side,
): Promise<CauseFinder> {
  if (base.open.stack.target.root === tree.open.stack.target.root) return () => [];
  const hosts = [...new Set(differences.flatMap(({ host }) => host ?? []))];
  const [before, after] = [await traceHosts(base, name, hosts), await traceHosts(tree, name, hosts)];
  return (difference) => {
    const [old, now] = [before.get(difference.host ?? ""), after.get(difference.host ?? "")];
    return old && now ? causesOf(difference, old, now) : [];
  };
}
