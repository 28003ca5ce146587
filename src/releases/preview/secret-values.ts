// The build decrypts nelm's secret-values.yaml of a chart that it reads. Any other would get empty passwords.
import { SpecwaveError } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import type { Json } from "../../core/secret.ts";
import type { Chart } from "../../helm/charts/load.ts";
import { isMap, parseDocuments, valueAt } from "../../kube/manifest.ts";
import { type PlannedRelease, SECRET_VALUES } from "../../model/release.ts";

const MOST_NAMED = 5;

/** The file's keys are in clear. */
function missingFrom(given: Json | undefined, wanted: Json, path: readonly string[]): string[] {
  if (given !== undefined && !isMap(given)) return [];
  if (isMap(wanted))
    return Object.entries(wanted).flatMap(([key, item]) => missingFrom(valueAt(given, key), item, [...path, key]));
  return given === undefined && wanted !== null && wanted !== "" ? [path.join(".")] : [];
}

export function refuseSecretValues({ values }: PlannedRelease, { files }: Pick<Chart, "files">): void {
  const [wanted] = parseDocuments(files.get(SECRET_VALUES)?.toString() ?? "", `the chart's ${SECRET_VALUES}`);
  const missing = isMap(wanted) && !wanted.sops ? missingFrom(values.json, wanted, []) : [];
  if (missing.length === 0) return;
  throw new SpecwaveError({
    message: `the chart's ${SECRET_VALUES} has ${someOf(missing, MOST_NAMED)}, which the release does not get`,
    hint: "give the release those values; the file is decrypted only for a stack's own chart, in the project or in git",
  });
}
