import type { RunResult, UnitResult } from "../../model/run.ts";
import { describeKey } from "../../model/unit.ts";

const DONE: Readonly<Record<UnitResult["action"], string>> = {
  create: "created",
  adopt: "adopted",
  update: "updated",
  remove: "removed",
  rename: "renamed",
  rollback: "rolled back",
  restart: "restarted",
};
const ORDER: readonly UnitResult["outcome"][] = ["done", "pending", "held", "skipped", "failed"];

const verdict = ({ outcome, action }: UnitResult): string => (outcome === "done" ? DONE[action] : outcome);

function summarize({ results, unchanged, interrupted }: RunResult): string {
  const verdicts = results.map(verdict);
  const counts = [...new Set(verdicts)].map((word) => `${verdicts.filter((each) => each === word).length} ${word}`);
  const rest = ["rollback", "restart"].includes(results[0]?.action ?? "") ? [] : [`${unchanged.length} unchanged`];
  const parts = [...(counts.length > 0 ? counts : ["no changes"]), ...rest];
  return `${interrupted ? "interrupted; " : ""}${parts.join(", ")}`;
}

/** The table that ends a run. Failures come last, where they are seen. */
export function formatResults(run: RunResult): string {
  const results = run.results.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
  const width = Math.max(0, ...results.map(({ unit }) => unit.length));
  const rows = results.map((result) => {
    const { unit, seconds, detail } = result;
    const remark = detail?.replaceAll("\n", "\n         ") ?? `${seconds?.toFixed(1)}s`;
    return `${verdict(result).padEnd(7)}  ${describeKey(unit).padEnd(width)}  ${remark}`;
  });
  return [...rows, ...(rows.length > 0 ? [""] : []), `${run.stack}: ${summarize({ ...run, results })}`].join("\n");
}
