import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { load } from "js-yaml";
import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { readBytes } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { chartDigest } from "../../helm/chart-digest.ts";
import type { Plan } from "../../model/plan.ts";
import { changedBlobs } from "./blobs.ts";
import { PLAN_FORMAT, PLANFILE, type Planfile, planfileSchema, SEALED_FILE, type SealedContent } from "./format.ts";
import { joinPlan } from "./references.ts";
import { unseal } from "./seal.ts";

const REBUILD = "run `specwave build` again, and review the new plan";

function tryLoad(text: string): unknown {
  try {
    return load(text);
  } catch {
    return undefined;
  }
}

/** The planfile alone: names, labels and needs, with no key needed. */
export function readPlanfile(folder: string): Planfile & { readonly digest: string } {
  const file = join(folder, PLANFILE);
  if (!existsSync(file))
    throw new SpecwaveError({ message: `there is no plan in ${folder}`, hint: "run `specwave build` first" });
  const bytes = readBytes(file);
  const document = tryLoad(bytes.toString());
  if (isPlainObject(document) && Number(document.format) > PLAN_FORMAT) {
    const message = `this plan has format ${document.format}, and this specwave reads up to ${PLAN_FORMAT}`;
    throw new SpecwaveError({ at: { file }, message, hint: "upgrade specwave" });
  }
  const { data } = planfileSchema.safeParse(document);
  if (data) return { ...data, digest: sha256(bytes) };
  throw new SpecwaveError({ at: { file }, message: "this is not a planfile that specwave wrote", hint: REBUILD });
}

function refuseStale(changed: readonly string[]): void {
  if (changed.length === 0) return;
  const notes = [...new Set(changed)].map((path) => `changed since it was built: ${path}`);
  throw new SpecwaveError({ message: "the plan is stale", notes, hint: REBUILD });
}

/** A source that is gone is no change: a plan may be applied where the project is not. */
function changedSources({ sources }: Planfile, root: string): string[] {
  return Object.keys(sources).filter((name) => {
    const path = resolve(root, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && sha256(readFileSync(path)) !== sources[name];
  });
}

/** A local chart that the plan does not carry is read when applying, so a file added to it counts too. */
function changedCharts({ units }: Plan, root: string): string[] {
  const charts = units.flatMap((unit) => (unit.kind === "release" ? [unit.chart] : []));
  const digests = new Map(
    charts.flatMap((chart) => (chart.source === "local" && !chart.downloaded ? [[chart.path, chart.digest]] : [])),
  );
  return [...digests].filter(([path, digest]) => chartDigest(root, path) !== digest).map(([path]) => path);
}

const edited = (file: string): SpecwaveError =>
  new SpecwaveError({ at: { file }, message: "this file is not as the build wrote it", hint: REBUILD });

async function readSecrets(
  folder: string,
  { sealedWith, digest }: ReturnType<typeof readPlanfile>,
): Promise<readonly unknown[]> {
  if (sealedWith === undefined) return [];
  const content: SealedContent = JSON.parse(await unseal(readBytes(join(folder, SEALED_FILE)), sealedWith));
  if (content.planfile !== digest) throw edited(join(folder, PLANFILE));
  return content.secrets;
}

/** Opens a saved plan. It is refused if it was edited, or if a source that is present under `root` has changed. */
export async function readPlan(folder: string, { root }: { root: string }): Promise<Plan> {
  const planfile = readPlanfile(folder);
  refuseStale(changedSources(planfile, root));
  const read = (path: string, hash: string): string => {
    const bytes = readBytes(join(folder, path));
    if (sha256(bytes) !== hash) throw edited(join(folder, path));
    return bytes.toString();
  };
  const plan = joinPlan(planfile.plan, await readSecrets(folder, planfile), read);
  for (const unit of plan.units) {
    if (unit.kind === "release" && unit.chart.downloaded)
      read(unit.chart.downloaded.file, unit.chart.downloaded.sha256);
  }
  refuseStale([...changedCharts(plan, root), ...changedBlobs(plan, root)]);
  return plan;
}
