import type { VariableRead } from "../../ansible/scope.ts";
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
  unit: ["description", "exec", "limits", "security", "capabilities", "cli", "unit", "templates", "schedule"],
  timer: ["schedule", "unit"],
  artifact: ["artifact"],
  state: ["state"],
  packages: ["version", "package", "required_packages"],
  permissions: ["security", "files", "cli"],
  settings: ["deploy", "security", "cli", "directories", "instances"],
};

function templatesOf({ spec, trace }: Traced): Template[] {
  const texts = TEXTS.flatMap((key) => {
    const text = spec?.data.get(key);
    const at = spec && originAt(spec.data, [key])?.value;
    return typeof text === "string" && at ? [{ name: `service.${key}`, text, at }] : [];
  });
  return [...texts, ...trace.templates];
}

interface OwnLine {
  readonly text: string;
  readonly cause: Cause;
}

/** The lines of `side`'s templates that `other` lacks. */
function ownLines(side: Traced, other: Traced): OwnLine[] {
  const theirs = templatesOf(other);
  return templatesOf(side).flatMap(({ name, text, at }) => {
    const known = new Set(theirs.find((each) => each.name === name)?.text.split("\n"));
    return text
      .split("\n")
      .flatMap((line, index) =>
        known.has(line)
          ? []
          : [{ text: line.trim(), cause: { name, at: { file: at.file, line: (at.line ?? 1) + index } } }],
      );
  });
}

/** The edited lines of templates that start as one of these lines does. */
function templateEdits(lines: readonly Line[], edited: readonly OwnLine[]): Cause[] {
  const starts = new Set(lines.map(({ text }) => (settingOf(text) ?? text).trim()).filter(Boolean));
  const lengths = [...new Set([...starts].map(({ length }) => length))];
  return edited
    .filter(({ text }) => lengths.some((length) => starts.has(text.slice(0, length))))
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

/** Finds causes on one host. What all its differences have in common is worked out once. */
function hostCauseFinder(base: Traced, tree: Traced): CauseFinder {
  const [gone, come] = [ownLines(base, tree), ownLines(tree, base)];
  const edits = new Map<VariableRead, Cause[]>();
  const behind = (reads: readonly VariableRead[]): Cause[] =>
    [...new Set(reads)].flatMap((read) => {
      const causes = edits.get(read) ?? editsBehind(read, base, tree).filter((cause) => !isWholeText(cause));
      edits.set(read, causes);
      return causes;
    });
  let anyCause: Cause[] | undefined;
  return ({ part, removed, added }) => {
    const direct = [
      ...behind(removed.flatMap(({ text }) => base.trace.readsBehind(text))),
      ...behind(added.flatMap(({ text }) => tree.trace.readsBehind(text))),
      ...templateEdits(added, come),
      ...templateEdits(removed, gone).map((cause): Cause => ({ ...cause, removed: true })),
    ];
    if (direct.length > 0) return distinct(direct);
    // No read gave the line, as when a condition now leaves it out.
    const fields = (FIELDS[part.replace(/ of .*/, "")] ?? ["files"]).flatMap((field) => specEdits([field], base, tree));
    const setting = settingOf((added[0] ?? removed[0])?.text ?? "")?.slice(0, -1);
    const named = fields.filter(({ name }) => name.endsWith(`.${setting}`));
    if (fields.length > 0) return distinct(named.length > 0 ? named : fields);
    const firstLine = come.slice(0, 1).map(({ cause }) => cause);
    anyCause ??= distinct([...behind([...base.trace.allReads, ...tree.trace.allReads]), ...firstLine]);
    return anyCause;
  };
}

function traceHosts(side: Side, name: string, hosts: readonly string[]): Promise<Map<string, Traced>> {
  const { services } = side.open;
  const spec = services?.catalog.specs.find((each) => each.name === name);
  return side.within(
    async () =>
      new Map(
        services
          ? hosts.map((host) => [
              host,
              { catalog: services.catalog, spec, host, trace: traceHost(services, name, host) },
            ])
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
  const finders = new Map<string | undefined, CauseFinder>();
  for (const [host, now] of after) {
    const old = before.get(host);
    if (old) finders.set(host, hostCauseFinder(old, now));
  }
  return (difference) => finders.get(difference.host)?.(difference) ?? [];
}
