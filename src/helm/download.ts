import { join } from "node:path";
import { writeAtomically } from "../core/files.ts";
import { sha256 } from "../core/hash.ts";
import type { DownloadedChart, PlannedChart } from "../model/release.ts";
import { loadChart } from "./charts/load.ts";

/** Puts a chart, with its dependencies, in a plan's folder. Applying it then needs no repository and no source. */
export async function downloadChart(
  chart: PlannedChart,
  { root, planDir }: { readonly root: string; readonly planDir: string },
): Promise<DownloadedChart> {
  const { name, version, archive } = await loadChart(chart, { root });
  const digest = sha256(archive);
  const file = `charts/${`${name}-${version}`.replace(/[^\w.+-]/g, "_")}-${digest.slice(0, 8)}.tgz`;
  writeAtomically(join(planDir, file), archive);
  return { file, version, sha256: digest };
}
