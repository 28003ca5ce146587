import { table } from "../../core/terminal.ts";
import type { Revision } from "../../model/handler.ts";

const SHORT_COMMIT = 10;

export function formatHistory(revisions: readonly Revision[]): string {
  if (revisions.length === 0) return "no revisions";
  const rows = revisions.map(({ number, time, user = "-", commit = "-", outcome }) => [
    String(number),
    time.slice(0, "2000-01-01T00:00:00".length).replace("T", " "),
    user,
    commit.slice(0, SHORT_COMMIT),
    outcome,
  ]);
  return table([["REVISION", "TIME (UTC)", "USER", "COMMIT", "OUTCOME"], ...rows]).join("\n");
}
