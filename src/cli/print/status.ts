import { printable, table } from "../../core/terminal.ts";
import type { HostStatus } from "../../model/handler.ts";
import { describeKey } from "../../model/unit.ts";
import type { StatusRow } from "../../operations/status.ts";

function jobCells({ job }: HostStatus): string[] {
  if (!job) return [];
  const last = job.lastResult ? [job.lastResult, job.lastRun].filter(Boolean).join(" at ") : "none";
  return [last, job.nextRun ?? "none"];
}

function cellsOf({ unit, state, version = "", hosts = [] }: StatusRow): string[][] {
  const onHosts = hosts.map((host) => [
    `  ${host.name}`,
    host.state,
    host.version ?? "",
    host.health ?? "",
    ...jobCells(host),
  ]);
  return [[describeKey(unit), state, hosts.length > 0 ? "" : version], ...onHosts];
}

const HEADINGS = ["UNIT", "STATE", "VERSION", "HEALTH", "LAST RUN", "NEXT RUN"];

/** A column that has nothing under its heading is left out. */
function tableOf(rows: readonly string[][]): string[] {
  const used = [...HEADINGS.keys()].filter((column) => rows.some((row) => row[column]));
  return table([HEADINGS, ...rows].map((row) => used.map((column) => row[column] ?? "")));
}

function countStates(rows: readonly { readonly state: string }[]): string {
  const states = rows.map(({ state }) => state).sort();
  return [...new Set(states)].map((word) => `${states.filter((each) => each === word).length} ${word}`).join(", ");
}

/** Details are long, so they follow the table and leave it narrow. */
function remarksOn({ unit, detail }: StatusRow): string[] {
  return detail ? `${describeKey(unit)}: ${detail}`.split("\n").map(printable) : [];
}

export function formatStatus(stack: string, rows: readonly StatusRow[]): string {
  if (rows.length === 0) return `${stack}: nothing is deployed`;
  const parts = [tableOf(rows.flatMap(cellsOf)), rows.flatMap(remarksOn), [`${stack}: ${countStates(rows)}`]];
  return parts.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
