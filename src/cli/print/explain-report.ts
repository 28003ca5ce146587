import { toJson, toYaml } from "../../ansible/dump.ts";
import { indented, placeOf, section } from "../../check/text.ts";
import type { Definition } from "../../check/variables/definitions.ts";
import type { Dependency, Explanation } from "../../check/variables/explain.ts";
import type { Data } from "../../core/data.ts";
import { someOf } from "../../core/prose.ts";
import { MASK } from "../../core/secret.ts";
import { table } from "../../core/terminal.ts";

const LONGEST_LINE = 80;
const MOST_NAMED = 5;

const oneLine = (value: Data): string => (value === MASK ? MASK : toJson(value));

function valueLines({ variable, host, value }: Explanation): string[] {
  const subject = `${variable} on ${host}`;
  if (value === undefined) return [`${subject} has no value`];
  if (oneLine(value).length <= LONGEST_LINE) return [`${subject} = ${oneLine(value)}`];
  const text = typeof value === "string" ? value : toYaml(value);
  return [`${subject} =`, ...indented(text.trimEnd().split("\n"))];
}

function definitionLines(definitions: readonly Definition[], asked: string): string[] {
  const rows = definitions.map(({ status, at, source, variable, value }) => {
    const written = `${variable === asked ? "" : `${variable}: `}${oneLine(value)}`;
    return [
      status,
      placeOf(at),
      source,
      written.length > LONGEST_LINE ? `${written.slice(0, LONGEST_LINE)}…` : written,
    ];
  });
  const margin = " ".repeat(Math.max(0, ...definitions.map(({ status }) => status.length)) + 2);
  return table(rows).flatMap((row, index) => {
    const { status, why } = definitions[index] ?? {};
    // The winner's reason is that of the definition after it, and often of all the rest.
    if (definitions.length === 1 || why === definitions[index - 1]?.why) return [row];
    return [row, `${margin}${status === "wins" ? "because" : "weaker, because"} ${why}`];
  });
}

/** What is read through `hostvars` shows once, however many hosts it is read for. */
function readLines(reads: readonly Dependency[]): string[] {
  const own = reads.filter(({ host }) => host === undefined);
  const hostsByVariable = new Map<string, string[]>();
  for (const { variable, host } of reads) {
    if (host !== undefined) hostsByVariable.set(variable, [...(hostsByVariable.get(variable) ?? []), host]);
  }
  return table([
    ...own.map(({ variable, at, defined }) => [variable, defined ? placeOf(at) : "not defined"]),
    ...[...hostsByVariable].map(([variable, hosts]) => [variable, `of ${someOf(hosts, MOST_NAMED)}`]),
  ]);
}

function wrapped(names: readonly string[]): string[] {
  return names.join(", ").match(/\S.{0,96}(?:,|$)|\S+/g) ?? [];
}

export function formatExplanation(explanation: Explanation): string {
  const { variable, value, definitions, reads, readBy, readElsewhereBy, unknown } = explanation;
  const builtIn = value === undefined ? [] : ["none: it is one of Ansible's own variables"];
  return [
    ...valueLines(explanation),
    ...section("Definitions", definitions.length > 0 ? definitionLines(definitions, variable) : builtIn),
    ...section("Reads", readLines(reads)),
    ...section("Read by", readBy.length > 0 ? wrapped(readBy) : ["no service, for this host"]),
    ...section("Read for other hosts by", wrapped(readElsewhereBy)),
    ...section("Not known, since they do not render", wrapped(unknown)),
  ].join("\n");
}
