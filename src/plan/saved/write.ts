import { existsSync, readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { dump } from "js-yaml";
import { Gatherer, SpecwaveError } from "../../core/errors.ts";
import { replaceFolder, watchReads, writeAtomically } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { log } from "../../core/log.ts";
import type { Plan, PlannedUnit } from "../../model/plan.ts";
import { type BuildOptions, buildPlan, warnOfUnusedVars } from "../build.ts";
import { type LoadOptions, loadStack } from "../load.ts";
import type { Target } from "../target.ts";
import { copyBlobs } from "./blobs.ts";
import { PLAN_ENTRIES, PLAN_FORMAT, PLANFILE, SEALED_FILE, type SealedContent } from "./format.ts";
import { splitPlan } from "./references.ts";
import { describeSeal, type SealOptions, seal, sealKind } from "./seal.ts";

export interface SaveOptions extends BuildOptions, SealOptions, LoadOptions {
  /** Puts every chart in the plan, after which applying it needs no repository. */
  readonly downloadCharts?: boolean;
}

/** A build replaces the whole folder, so it must hold nothing but an earlier plan. */
function checkReplaceable(folder: string): void {
  if (!existsSync(folder)) return;
  const entries = statSync(folder).isDirectory()
    ? readdirSync(folder).filter((name) => name !== ".DS_Store")
    : undefined;
  if (entries?.length === 0) return;
  const foreign = entries?.includes(PLANFILE) ? entries.filter((name) => !PLAN_ENTRIES.includes(name)) : entries;
  if (foreign?.length === 0) return;
  throw new SpecwaveError({
    message: `${folder} is not a plan folder${foreign ? `: it holds ${foreign.slice(0, 3).join(", ")}` : ""}`,
    hint: "a build replaces its whole folder; give --output an empty or new one",
  });
}

/** A chart that was fetched from git is in no checkout of the project, so a plan always carries it. */
const isFetched = (unit: PlannedUnit): boolean =>
  unit.kind === "release" && unit.chart.source === "local" && unit.chart.path.startsWith(".specwave/");

async function withCharts(plan: Plan, root: string, planDir: string, all = false): Promise<Plan> {
  const { downloadChart } = await import("../../helm/download.ts");
  const gatherer = new Gatherer();
  const download = async (unit: PlannedUnit): Promise<PlannedUnit> => {
    if (unit.kind !== "release" || !(all || isFetched(unit))) return unit;
    const downloaded = await gatherer.attemptAsync(() => downloadChart(unit.chart, { root, planDir }));
    return { ...unit, chart: { ...unit.chart, downloaded } };
  };
  const units = await Promise.all(plan.units.map(download));
  gatherer.throwIfAny();
  return { ...plan, units };
}

async function buildAndHash(
  target: Target,
  options: SaveOptions,
): Promise<{ plan: Plan; sources: Record<string, string> }> {
  const sources = new Map<string, string>();
  const stop = watchReads((path, bytes) => sources.set(relative(target.root, path), sha256(bytes)));
  try {
    const stack = await loadStack(target, options);
    warnOfUnusedVars(stack, options);
    const plan = await buildPlan(stack, options);
    // What was fetched to a temporary folder is gone by now.
    const lasting = [...sources].filter(([path]) => existsSync(join(target.root, path)));
    return { plan, sources: Object.fromEntries(lasting) };
  } finally {
    stop();
  }
}

/** Builds a stack into `folder`, which is replaced whole, or on failure left as it was. */
export async function writePlan(target: Target, folder: string, options: SaveOptions = {}): Promise<Plan> {
  checkReplaceable(folder);
  let { plan, sources } = await buildAndHash(target, options);
  await replaceFolder(folder, async (draft) => {
    if (options.downloadCharts || plan.units.some(isFetched))
      plan = await withCharts(plan, target.root, draft, options.downloadCharts);
    copyBlobs(plan, target.root, draft);
    const { tree, files, secrets } = splitPlan(plan);
    const sealedWith = secrets.length > 0 ? sealKind(options) : undefined;
    const planfile = dump(
      { format: PLAN_FORMAT, file: target.file, sources, ...(sealedWith && { sealedWith }), plan: tree },
      { sortKeys: true, noRefs: true, lineWidth: -1 },
    );
    writeAtomically(join(draft, PLANFILE), planfile);
    for (const [path, text] of files) writeAtomically(join(draft, path), text);
    if (!sealedWith) return;
    const content: SealedContent = { planfile: sha256(planfile), secrets };
    writeAtomically(join(draft, SEALED_FILE), await seal(JSON.stringify(content), options), 0o600);
    log.info(`the plan's secrets are sealed with ${describeSeal(sealedWith)}`);
  });
  return plan;
}
