import type { Json, JsonObject, MarkedJson } from "../../core/secret.ts";
import { packChart } from "../charts/archive.ts";
import type { Chart } from "../charts/load.ts";
import type { ManifestObject } from "../manifest.ts";
import { type RenderJob, render } from "../render.ts";
import { HelmError } from "../run.ts";
import { sessionCache, writeScratch } from "../session.ts";
import { isUnder, mapLeaves } from "../values.ts";
import { withOtherKeys } from "./secret-keys.ts";
import { madeOfPublicWords } from "./words.ts";

function otherCharacter(character: string): string {
  if (/\d/.test(character)) return character === "1" ? "2" : "1";
  return character.toLowerCase() === "b" ? "c" : "b";
}

/** Differs at every position and in length, so that no slice of it equals a slice of the secret. */
function otherText(text: string): string {
  return text.replace(/.$/gm, "$&$&").replace(/./g, otherCharacter) || "b";
}

/** For a chart that takes the secret apart or measures it. */
const otherTextOfSameShape = (text: string): string => text.replace(/[\p{L}\p{N}]/gu, otherCharacter);

function replaceSecrets({ json, secrets, secretKeys }: MarkedJson, changeText: (text: string) => string): MarkedJson {
  const changed = mapLeaves(json, (leaf, path): Json => {
    if (leaf === null || !isUnder(path, secrets)) return leaf;
    if (typeof leaf === "boolean") return !leaf;
    if (typeof leaf === "number") return Number(String(leaf).replace(/\d/g, otherCharacter));
    const text = changeText(String(leaf));
    return text === leaf ? otherText(text) : text;
  });
  return { json: changed as JsonObject, secrets, secretKeys };
}

const SECRET_LOOKUP = /\blookup\s+"v1"\s+"Secret"/g;
const blindCharts = sessionCache<Promise<Chart>>();

/** A copy of the chart that finds no Secret in the cluster. Like `lookup`, `omit (dict)` takes two more arguments. */
function blindChart(chart: Chart): Promise<Chart> {
  return blindCharts(chart.path, async () => {
    const files = [...chart.files].map(([path, bytes]) => {
      const text = bytes.toString("latin1").replace(SECRET_LOOKUP, "omit (dict)");
      return [path, Buffer.from(text, "latin1")] as const;
    });
    const archive = await packChart(new Map(files));
    return { ...chart, archive, path: writeScratch(".tgz", archive) };
  });
}

/** A chart may insist on finding its Secret when it upgrades, or at any time. */
async function jobsToTry(job: RenderJob): Promise<RenderJob[]> {
  if (job.mode === "offline" || job.chart.code.search(SECRET_LOOKUP) < 0) return [job];
  const blind = { ...job, chart: await blindChart(job.chart) };
  return job.mode === "install" ? [blind, job] : [blind, { ...blind, mode: "install" }, job];
}

/**
 * Renders with other values in place of the secrets, and without the Secrets that the chart looks up. What comes out
 * the same as in the real render, `real`, owes nothing to them. Gives the error if no such render works.
 */
export async function renderStandIns(job: RenderJob, real?: ManifestObject[]): Promise<ManifestObject[] | HelmError> {
  const { values } = job.release;
  const changes = values.secrets.length > 0 ? [otherText, otherTextOfSameShape] : [otherText];
  const isPublic = madeOfPublicWords(job.release, job.chart, job.namespace);
  let failure = new HelmError("");
  for (const attempt of await jobsToTry(job)) {
    if (real && attempt === job && values.secrets.length === 0) return real;
    for (const change of changes) {
      try {
        return await render(attempt, withOtherKeys(replaceSecrets(values, change), isPublic));
      } catch (error) {
        if (!(error instanceof HelmError) || job.signal?.aborted) throw error;
        failure = error;
      }
    }
  }
  return failure;
}
