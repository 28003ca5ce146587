import { describeKey } from "../../model/unit.ts";
import type { StatusRow } from "../status.ts";
import { alignColumns, printable } from "./table.ts";

function cellsOf({ unit, state, version = "", hosts = [] }: StatusRow): string[][] {
  const onHosts = hosts.map((host) => [`  ${host.name}`, host.state, host.version ?? "", host.health ?? ""]);
  return [[describeKey(unit), state, hosts.length > 0 ? "" : version], ...onHosts];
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
  const table = alignColumns(["UNIT", "STATE", "VERSION", "HEALTH"], rows.flatMap(cellsOf));
  const parts = [table, rows.flatMap(remarksOn), [`${stack}: ${countStates(rows)}`]];
  return parts.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
