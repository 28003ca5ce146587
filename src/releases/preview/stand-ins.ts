import type { Json, JsonObject, MarkedJson } from "../../core/secret.ts";
import { type RenderJob, render } from "../../helm/render.ts";
import { isUnder, mapLeaves } from "../../helm/values.ts";
import type { KubeObject, ManifestObject } from "../../kube/manifest.ts";
import { HelmError } from "../../model/helm-error.ts";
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

/** An annotation may hold a copy of the data, as kubectl's does. */
function replaceData(secret: KubeObject, changeText: (text: string) => string): KubeObject {
  const other = (text: string): string => (changeText(text) === text ? otherText(text) : changeText(text));
  return mapLeaves(secret, (leaf, [field, part]) => {
    if (field === "metadata" && part === "annotations") return other(String(leaf));
    if (field !== "data") return leaf;
    return Buffer.from(other(Buffer.from(String(leaf), "base64").toString())).toString("base64");
  }) as KubeObject;
}

type Attempt = readonly [job: RenderJob, values: MarkedJson];

/** A chart may insist on finding its Secret when it upgrades, or at any time. */
function attempts(job: RenderJob, foundSecrets: boolean): Attempt[] {
  const { values } = job.release;
  const changes = [otherText, otherTextOfSameShape];
  const blind: RenderJob = { ...job, watch: { asked: [], replace: () => undefined } };
  const blindJobs: RenderJob[] =
    foundSecrets && job.mode !== "install" ? [blind, { ...blind, mode: "install" }] : [blind];
  const otherValues = changes.slice(0, values.secrets.length > 0 ? 2 : 1).map((each) => replaceSecrets(values, each));
  const misled = (foundSecrets ? changes : []).map((change): Attempt => {
    const watch = { asked: [], replace: (secret: KubeObject) => replaceData(secret, change) };
    return [{ ...job, watch }, replaceSecrets(values, change)];
  });
  return [...blindJobs.flatMap((each) => otherValues.map((other): Attempt => [each, other])), ...misled];
}

/**
 * Renders with other values in place of the secrets, and with none of the cluster's Secrets or with other data in them.
 * What comes out the same as in the real render owes nothing to them. Gives the error if no such render works.
 */
export async function renderStandIns(job: RenderJob, foundSecrets: boolean): Promise<ManifestObject[] | HelmError> {
  const isPublic = madeOfPublicWords(job.release, job.chart, job.namespace);
  let failure = new HelmError("");
  for (const [attempt, values] of attempts(job, foundSecrets)) {
    try {
      const release = {
        ...job.release,
        patches: job.release.patches && replaceSecrets(job.release.patches, otherText),
      };
      return await render({ ...attempt, release }, withOtherKeys(values, isPublic));
    } catch (error) {
      if (!(error instanceof HelmError) || job.signal?.aborted) throw error;
      failure = error;
    }
  }
  return failure;
}
