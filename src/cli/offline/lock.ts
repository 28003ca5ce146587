import { countOf } from "../../core/prose.ts";
import { print, table } from "../../core/terminal.ts";
import { chartsOfProgram, tryChartsBeside } from "../../operations/own-program.ts";
import { tryOpenBareProgram } from "../../operations/workspace.ts";
import { type Locked, lockCharts } from "../../plan/lock.ts";
import { describeWanted, LOCKFILE } from "../../plan/lockfile.ts";
import { findRoot, findTarget, listTargets } from "../../plan/target.ts";
import type { LockFlags } from "../commands/lock.ts";

function describeChange({ version, was }: Locked): string {
  if (!was) return "";
  return was.version === version ? "the same version, but with other bytes than before" : `was ${was.version}`;
}

/** A program's other Pulumi stacks may have other charts, so it drops no entry. */
async function lock(options: LockFlags): Promise<Locked[]> {
  const bare = await tryOpenBareProgram(options);
  if (bare) return lockCharts(bare.root, [], true, await chartsOfProgram(bare));
  const one = options.stack || options.file ? findTarget(options) : undefined;
  const root = one?.root ?? findRoot(process.cwd());
  const targets = one ? [one] : listTargets(root);
  const beside = await tryChartsBeside(root, targets);
  return lockCharts(root, targets, one !== undefined || beside !== undefined, beside);
}

export async function runLock(options: LockFlags): Promise<number> {
  const charts = await lock(options);
  const rows = charts.map((each) => [describeWanted(each), each.version, describeChange(each)]);
  const report = [...table(rows), `Locked ${countOf(charts.length, "chart")} in ${LOCKFILE}.`];
  print(options.json ? JSON.stringify({ file: LOCKFILE, charts }, null, 2) : report.join("\n"));
  return 0;
}
