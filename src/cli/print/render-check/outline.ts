import {
  type Cause,
  type Change,
  type Report,
  type Result,
  VERDICTS,
  type Verdict,
} from "../../../check/render/result.ts";
import { formatOrigin, formatProblem } from "../../../core/errors.ts";
import { countOf, someOf } from "../../../core/prose.ts";
import { printable } from "../../../core/terminal.ts";
import { type Audience, type ChangeGroup, groupChanges, groupFailures, join, type Section } from "./group.ts";
import { describeHosts } from "./hosts.ts";

// What a report says, whatever its format.

export interface Block {
  readonly verdict: Verdict | "NOTE";
  readonly title: string;
  /** Changed lines, or an error. */
  readonly body: readonly string[];
  /** Who is concerned, a line for each stack's units and one for its hosts. */
  readonly audience: readonly string[];
}

export interface StackSummary {
  readonly stack: string;
  readonly counts: readonly (readonly [Verdict, number])[];
  readonly restarts: number;
}

export interface Outline {
  readonly blocks: readonly Block[];
  readonly stacks: readonly StackSummary[];
  readonly conclusion: string;
}

interface Limits {
  readonly units: number;
  readonly hosts: number;
  readonly edits: number;
  readonly examples: number;
  readonly lines: number;
}

const SHORT: Limits = { units: 40, hosts: 12, edits: 8, examples: 1, lines: 20 };
const ALL = Number.POSITIVE_INFINITY;
const FULL: Limits = { units: ALL, hosts: ALL, edits: ALL, examples: ALL, lines: ALL };

function describeAudience(audience: Audience, limits: Limits): string[] {
  return [...audience].flatMap(([stack, { units, hosts }]) => [
    `${stack}${units.size > 1 ? `, ${units.size} units` : ""}: ${someOf([...units], limits.units)}`,
    ...(hosts.size > 0
      ? [`on ${hosts.size > 1 ? `${hosts.size} hosts: ` : ""}${describeHosts([...hosts], limits.hosts)}`]
      : []),
  ]);
}

function describeLines({ removed, added }: Change, most: number): string[] {
  // Masked, a changed secret looks the same on both sides.
  if (removed.length === 1 && added.length === 1 && removed[0] === added[0]) return [`! ${added[0]} (changed)`];
  const side = (sign: string, lines: readonly string[]): string[] => [
    ...lines.slice(0, most).map((line) => `${sign} ${line}`),
    ...(lines.length > most ? [`  … and ${countOf(lines.length - most, "more line")}`] : []),
  ];
  return [...side("-", removed), ...side("+", added)];
}

function describeEdit({ lines }: ChangeGroup, limits: Limits): string[] {
  const more = lines.size - limits.examples;
  return [
    ...[...lines.values()].slice(0, limits.examples).flatMap((change) => describeLines(change, limits.lines)),
    ...(more > 0 ? [`  … and the same edit in ${countOf(more, "other line")}`] : []),
  ];
}

function describeEdits({ groups, causes }: Section, limits: Limits): string[] {
  const all = [...groups.values()];
  const most = causes.length > 0 ? limits.edits : 5 * limits.edits;
  const shown = all.sort((a, b) => b.count - a.count).slice(0, most);
  const parts = [...new Set(shown.map(({ example }) => example.part))];
  return [
    ...parts.flatMap((part) => [
      `@ ${printable(part)}`,
      ...shown.filter(({ example }) => example.part === part).flatMap((group) => describeEdit(group, limits)),
    ]),
    ...(all.length > most ? [`  … and ${countOf(all.length - most, "other edit")}; --full lists them`] : []),
  ];
}

function describeCause({ name, at, removed }: Cause): string {
  const place = at && formatOrigin({ file: at.file, line: at.line });
  if (!place) return name;
  return removed ? `${name} (no longer from ${place})` : `${name} (${place})`;
}

function changeBlock(verdict: Block["verdict"], section: Section, limits: Limits): Block {
  const units = [...new Set([...section.audience.values()].flatMap((members) => [...members.units]))];
  const title = section.causes.length > 0 ? someOf(section.causes.map(describeCause), 3) : someOf(units, 3);
  return {
    verdict,
    title: verdict === "NOTE" ? `${title}: changed, but deploys nothing` : title,
    body: describeEdits(section, limits),
    audience: describeAudience(section.audience, limits),
  };
}

/** Units that gain, or lose, the same hosts. */
function hostBlocks(results: readonly Result[], limits: Limits): Block[] {
  const audiences = new Map<string, Audience>();
  for (const result of results.filter(({ verdict }) => verdict === "DIFF")) {
    for (const [verb, hosts] of [
      ["starts on", result.addedHosts],
      ["is removed from", result.removedHosts],
    ] as const) {
      const title = hosts?.length ? `${verb} ${describeHosts(hosts, limits.hosts)}` : undefined;
      if (title) audiences.set(title, join(audiences.get(title) ?? new Map(), result));
    }
  }
  return [...audiences].map(([title, audience]) => ({
    verdict: "DIFF",
    title,
    body: [],
    audience: describeAudience(audience, limits),
  }));
}

function presenceBlocks(results: readonly Result[], verdict: "ADDED" | "REMOVED", limits: Limits): Block[] {
  const audience: Audience = new Map();
  const concerned = results.filter((result) => result.verdict === verdict);
  for (const result of concerned) join(audience, result, result.addedHosts ?? result.removedHosts);
  const title = someOf([...new Set(concerned.map(({ unit }) => unit))], 3);
  // A reviewer must see every unit that comes or goes.
  return concerned.length > 0
    ? [{ verdict, title, body: [], audience: describeAudience(audience, { ...limits, units: ALL }) }]
    : [];
}

function failureBlocks(results: readonly Result[], limits: Limits): Block[] {
  return groupFailures(results).map(({ verdict, problem, unchecked, audience }) => ({
    verdict,
    title: someOf([...new Set([...audience.values()].flatMap(({ units }) => [...units]))], 3),
    body: [...formatProblem(problem).split("\n").map(printable), ...(unchecked ? [`not checked: ${unchecked}`] : [])],
    audience: describeAudience(audience, { ...limits, units: ALL }),
  }));
}

function countVerdicts(results: readonly Result[]): StackSummary["counts"] {
  const verdicts = Object.keys(VERDICTS) as Verdict[];
  return verdicts
    .map((verdict) => [verdict, results.filter((result) => result.verdict === verdict).length] as const)
    .filter(([, count]) => count > 0);
}

const restartsOf = (results: readonly Result[]): number => results.reduce((sum, { restarts }) => sum + restarts, 0);

/** Only a service's restarts can be counted offline, so with a changed release the count is no promise. */
function describeRestarts(results: readonly Result[]): string {
  const restarts = restartsOf(results);
  const touchesPods = results.some(({ kind, verdict }) => kind === "release" && verdict !== "IDENTICAL");
  if (!touchesPods) return `Deploying this would cause ${countOf(restarts, "restart")}.`;
  const services = restarts > 0 ? `Deploying this would cause ${countOf(restarts, "restart")} of services. ` : "";
  return `${services}Releases may restart pods, which are not counted.`;
}

function conclude(results: readonly Result[]): string {
  if (results.length === 0) return "There is no unit to compare.";
  const units = countOf(results.length, "unit");
  if (results.every(({ verdict }) => verdict === "IDENTICAL")) {
    const isNoted = results.some(({ notes }) => notes !== undefined);
    return isNoted ? `Only how it is deployed changes: ${units} IDENTICAL.` : `Nothing changes: ${units} IDENTICAL.`;
  }
  const counts = countVerdicts(results).map(([verdict, count]) => `${count} ${verdict}`);
  const unchecked = results.filter((result) => result.unchecked).length;
  const rest =
    unchecked > 0
      ? `${countOf(unchecked, "unit")} could not be checked, so the check fails.`
      : describeRestarts(results);
  return `${units}: ${counts.join(", ")}. ${rest}`;
}

/** The worst comes first. Unless `full`, long lists are cut. */
export function outline({ results }: Report, full: boolean): Outline {
  const limits = full ? FULL : SHORT;
  const failures = failureBlocks(results, limits);
  const blocks = [
    ...failures.filter(({ verdict }) => verdict === "TREE-FAIL"),
    ...presenceBlocks(results, "REMOVED", limits),
    ...presenceBlocks(results, "ADDED", limits),
    ...hostBlocks(results, limits),
    ...groupChanges(results, ({ changes }) => changes).map((section) => changeBlock("DIFF", section, limits)),
    ...failures.filter(({ verdict }) => verdict !== "TREE-FAIL"),
    ...groupChanges(results, ({ notes }) => notes).map((section) => changeBlock("NOTE", section, limits)),
  ];
  const stacks = [...new Set(results.map(({ stack }) => stack))].map((stack) => {
    const own = results.filter((result) => result.stack === stack);
    return { stack, counts: countVerdicts(own), restarts: restartsOf(own) };
  });
  return { blocks, stacks, conclusion: conclude(results) };
}
