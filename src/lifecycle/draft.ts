// Previews a unit of which some values are not known yet. A draft is shown, and never applied.
import { isDeepStrictEqual } from "node:util";
import { problemsOf, SpecwaveError } from "../core/errors.ts";
import { redact, rememberHidden } from "../core/redact.ts";
import { formatPath } from "../core/validate.ts";
import type { UnitChange } from "../model/change.ts";
import { type Argument, PLACEHOLDERS } from "../model/from-program.ts";
import type { HandlerContext, Snapshot } from "../model/handler.ts";
import type { DraftUnit, PlannedUnit } from "../model/plan.ts";
import { changeInWords, NOT_KNOWN_YET } from "./changes.ts";
import type { UnitAddress } from "./context.ts";
import type { AnyHandler } from "./handlers.ts";
import { maskHidden } from "./hidden.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { digestOf } from "./preparer.ts";
import { type DeployedUnit, describeMetadata, draftMetadata } from "./record.ts";
import { rememberSecretsIn } from "./secrets.ts";
import { compareSnapshots } from "./snapshot.ts";

export const UNKNOWN_MARK = "[unknown]";

const PLACEHOLDER = new RegExp(`${PLACEHOLDERS.text}|(?<!\\d)${PLACEHOLDERS.number}(?!\\d)`, "gi");
/** The start of a line of YAML, or of a settings file, up to its value. */
const LABEL = /^\s*(?:- )*(?:[^\s:=]+\s*[:=] ?)?/;

const withMarks = (text: string): string => text.replace(PLACEHOLDER, UNKNOWN_MARK);

/** Marks each placeholder, and each line that is computed from one, which is any that the twin does not have too. */
function markUnknown(text: string, twin: string | undefined): string {
  const others = new Set((twin ?? text).split("\n"));
  const labels = new Set([...others].map((line) => LABEL.exec(line)?.[0]));
  const mark = (line: string): string => {
    if (others.has(line) || withMarks(line) !== line) return withMarks(line);
    const label = LABEL.exec(line)?.[0] ?? "";
    return (labels.has(label) ? label : "") + UNKNOWN_MARK;
  };
  return text.split("\n").map(mark).join("\n");
}

async function renderBoth(
  handler: AnyHandler,
  unit: PlannedUnit,
  twin: PlannedUnit | undefined,
  stored: DeployedUnit | undefined,
  context: HandlerContext,
): Promise<Snapshot> {
  const previous = stored?.applied ?? stored?.snapshot;
  if (previous && stored?.digest === (await digestOf(handler, unit, context))) return previous;
  const [snapshot, other] = await Promise.all([
    handler.renderSnapshot(unit, previous, context),
    twin && handler.renderSnapshot(twin, previous, { ...context, note() {} }).catch(() => undefined),
  ]);
  const entries = Object.entries(snapshot).map(([name, text]) => [withMarks(name), markUnknown(text, other?.[name])]);
  return Object.fromEntries(entries);
}

function changedArguments(before: readonly Argument[] | undefined, after: readonly Argument[]): string[] {
  const byPath = (args: readonly Argument[]): Map<string, Argument> =>
    new Map(args.map((argument) => [formatPath(argument.path), argument]));
  const [old, now] = [byPath(before ?? after), byPath(after)];
  const unknown = [...now.keys()].filter((path) => now.get(path)?.from === "unknown");
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter(
    (path) =>
      !unknown.some((above) => path.startsWith(above)) &&
      !isDeepStrictEqual(old.get(path)?.value, now.get(path)?.value),
  );
  return changed.map((path) => `${path} changes`);
}

/** What can be said of a draft's change. What is deployed is never shown as removed, as the real values may keep it. */
export async function changeOfDraft(
  lifecycle: Lifecycle,
  address: UnitAddress,
  draft: DraftUnit,
  stored: DeployedUnit | undefined,
): Promise<UnitChange> {
  const { unit, twin, unknown, program } = draft;
  const metadata = draftMetadata(draft);
  const key = lifecycle.keyOf(address, stored);
  const context = lifecycle.context(address, key, {}, program.cluster);
  const handler = await lifecycle.handlerFor(metadata);
  rememberSecretsIn(unit);
  program.hidden?.forEach(rememberHidden);

  const notes: string[] = [];
  const rendering = unit && renderBoth(handler, unit, twin, stored, context);
  const snapshot = await rendering?.catch((error: unknown) => {
    if (!(error instanceof SpecwaveError) || (unit && handler.failsWhateverIsUnknown?.(unit, error))) throw error;
    notes.push(`with placeholders, it fails: ${withMarks(redact(problemsOf(error)[0]?.message ?? ""))}`);
    return undefined;
  });
  const old = stored?.snapshot ?? {};
  const before = (snapshot && handler.maskLike?.(old, snapshot, context, stored?.state)) ?? old;
  const differing = snapshot ? compareSnapshots(old, snapshot) : [];
  const missing = differing.filter(({ after }) => after === undefined).map(({ name }) => name);
  const entries = differing.flatMap((entry) =>
    entry.after === undefined ? [] : { ...entry, before: before[entry.name] },
  );
  if (missing.length > 0) notes.push(`these may go, depending on those values: ${missing.join(", ")}`);
  if (!snapshot)
    notes.push("its lines cannot be shown until then", ...changedArguments(stored?.args, program.args ?? []));

  const [oldGraph, graph] = [stored && describeMetadata(stored.metadata), describeMetadata(metadata)];
  const change: UnitChange = {
    ...changeInWords(address.unit, stored ? "update" : "create", `${NOT_KNOWN_YET}: ${unknown.join(", ")}`),
    entries: stored && oldGraph !== graph ? [...entries, { name: "graph", before: oldGraph, after: graph }] : entries,
    removals: (stored && unit && handler.removals?.(unit, stored.state)) || [],
    ...(notes.length > 0 && { notes }),
  };
  return maskHidden(change, { key, hidden: program.hidden }, stored);
}
