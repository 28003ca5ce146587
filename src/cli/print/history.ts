import { table } from "../../core/terminal.ts";
import type { Revision } from "../../model/handler.ts";

const SHORT_COMMIT = 10;

const MOST_NAMES = 3;

const listOf = (names: readonly string[]): string =>
  [...names.slice(0, MOST_NAMES), ...(names.length > MOST_NAMES ? [`${names.length - MOST_NAMES} more`] : [])].join(
    ", ",
  );

export function formatHistory(revisions: readonly Revision[]): string {
  if (revisions.length === 0) return "no revisions";
  const rows = revisions.map(({ number, time, user = "-", commit = "-", dirty, outcome, versions, changed = [] }) => [
    String(number),
    time.slice(0, "2000-01-01T00:00:00".length).replace("T", " "),
    user,
    commit.slice(0, SHORT_COMMIT) + (dirty ? " (dirty)" : ""),
    outcome,
    versions || "-",
    listOf(changed) || "-",
  ]);
  return table([["REVISION", "TIME (UTC)", "USER", "COMMIT", "OUTCOME", "VERSIONS", "CHANGED"], ...rows]).join("\n");
}
