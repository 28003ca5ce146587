// Renders a release so that it can be shown: random output marked, and everything made from a secret masked.
import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import { actionsOf } from "../../helm/charts/load.ts";
import type { SecretWatch } from "../../helm/relay.ts";
import { type RenderJob, render } from "../../helm/render.ts";
import { hasSensitiveFields } from "../../helm/sensitive.ts";
import { secretLeaves } from "../../helm/values.ts";
import type { ManifestObject } from "../../kube/manifest.ts";
import { HelmError } from "../../model/helm-error.ts";
import { pairObjects } from "./entries.ts";
import { hideSecrets, markVarying } from "./mask.ts";
import { isSchemaError, maskSchemaError } from "./schema-error.ts";
import { renderStandIns } from "./stand-ins.ts";
import { madeOfPublicWords, madeOfWordsIn, WORD } from "./words.ts";

/** The functions whose result is not decided by their arguments. `keys` and `values` come in any order. */
const RANDOM =
  /(?<![\w.$])(rand\w+|uuidv4|shuffle|gen(CA|PrivateKey|SelfSignedCert|SignedCert)\w*|htpasswd|bcrypt|encryptAES|keys|values)\b/;
const CLOCK = /(?<![\w.$])(now|ago)\b/;

/** Hidden words, with the signs between and beside them that may be a part of the secret too. */
const HIDDEN_RUN = /[^\s\p{L}\p{N}"'(:=\0]*\0([^\p{L}\p{N}\n]*\0)*[^\s\p{L}\p{N}"'),:]*/gu;

export interface PreviewOptions {
  /** What to show in place of a secret. Without it, secrets are shown. */
  readonly standIn?: (secret: string) => string;
  /** What differs from this render is marked too. */
  readonly against?: RenderJob;
}

export interface Preview {
  /** In clear. */
  readonly objects: readonly ManifestObject[];
  readonly masked: readonly ManifestObject[];
  /** The names of objects that are made from a secret, in clear. Messages name objects, so these are redacted. */
  readonly secretNames: readonly string[];
  /** The chart does not render with stand-ins, so every value is masked. */
  readonly allMasked: boolean;
  /** The chart looks up a Secret, whether or not that exists yet. */
  readonly readsSecrets: boolean;
}

/** What the real renders of a preview did with the cluster's Secrets. */
interface Reads extends SecretWatch {
  found: boolean;
}

function watchReads(): Reads {
  const reads: Reads = {
    asked: [],
    found: false,
    replace(secret) {
      reads.found = true;
      return secret;
    },
  };
  return reads;
}

/** Before an install, Helm itself asks once for each of the chart's objects. */
function isLookingUp(
  { mode, namespace }: RenderJob,
  asked: readonly string[],
  objects: readonly ManifestObject[],
): boolean {
  const own = objects.filter(({ body, role }) => mode === "install" && role === "object" && body.kind === "Secret");
  const names = new Set(own.map(({ body: { metadata } }) => `${metadata.namespace || namespace}/${metadata.name}`));
  return asked.some((name) => !names.delete(name));
}

export const hasSecrets = ({ release }: Pick<RenderJob, "release">): boolean =>
  release.values.secrets.length > 0 || Boolean(release.patches?.secrets.length);

/** Whether the chart, or a template among the values, may use what `pattern` matches. */
export function mayUse({ chart, release }: Pick<RenderJob, "chart" | "release">, pattern: RegExp): boolean {
  return (
    pattern.test(chart.code) || pattern.test(actionsOf(JSON.stringify(release.values.json).replaceAll("\\n", " ")))
  );
}

/** A template can put anything made from a secret in its error. Only words that owe nothing to one are kept. */
async function scrubRenderError(job: RenderJob, error: HelmError, reads: Reads): Promise<HelmError> {
  const isPublic = madeOfPublicWords(job.release, job.chart, job.namespace);
  // The render with stand-ins skips the schema, so it has no such error to compare with.
  if (isSchemaError(error.output)) return new HelmError(maskSchemaError(error.output, isPublic));
  const other = await renderStandIns(job, reads.found);
  const isShared = madeOfWordsIn(() => [other instanceof HelmError ? other.output : "", "execution error at line"]);
  const scrubbed = error.output.replace(WORD, (word, offset: number) => {
    const isPosition = /\.(ya?ml|tpl|txt):(\d+:)?$/.test(error.output.slice(0, offset)) && /^\d+$/.test(word);
    return isShared(word) || isPublic(word) || isPosition ? word : "\0";
  });
  return new HelmError(scrubbed.replace(HIDDEN_RUN, "[secret]"));
}

async function renderOrExplain(job: RenderJob, { standIn }: PreviewOptions, reads: Reads): Promise<ManifestObject[]> {
  try {
    return await render({ ...job, watch: reads });
  } catch (error) {
    if (!(error instanceof HelmError) || !standIn || !(hasSecrets(job) || reads.found) || job.signal?.aborted)
      throw error;
    throw await scrubRenderError(job, error, reads);
  }
}

/** A second render costs a Helm process, so it is made only for a chart that can differ from itself. */
async function renderAgain(
  job: RenderJob,
  options: PreviewOptions,
  reads: Reads,
): Promise<ManifestObject[] | undefined> {
  const readsClock = mayUse(job, CLOCK);
  if (readsClock) await sleep(1000);
  const needed = readsClock || options.against || job.release.postRenderer || mayUse(job, RANDOM);
  return needed ? renderOrExplain(options.against ?? job, options, reads) : undefined;
}

export async function previewRelease(job: RenderJob, options: PreviewOptions): Promise<Preview> {
  const { standIn: hide } = options;
  if (hide) for (const leaf of secretLeaves(job.release.values)) if (typeof leaf === "string") rememberSecret(leaf);
  const reads = watchReads();
  const objects = await renderOrExplain(job, options, reads);
  const readsSecrets = reads.found || isLookingUp(job, reads.asked, objects);
  const usesSecrets = hasSecrets(job) || reads.found;
  const [again, standIns] = await Promise.all([
    renderAgain(job, options, reads),
    hide && usesSecrets ? renderStandIns(job, reads.found) : objects,
  ]);
  const isPublic = madeOfPublicWords(job.release, job.chart, job.namespace);
  const repeats = again && pairObjects(objects, again);
  const twins = pairObjects(objects, standIns instanceof SpecwaveError ? [] : standIns);
  const masked = objects.map(({ body, role }, index) => {
    // Nothing in crds/ is a template.
    if (role === "crd")
      return { role, body: hide && hasSensitiveFields(body) ? hideSecrets(body, body, { hide, isPublic }) : body };
    const stable = repeats ? markVarying(body, repeats[index]?.body, isPublic) : body;
    return { role, body: hide ? hideSecrets(stable, twins[index]?.body, { hide, isPublic }) : stable };
  });
  const secretNames = objects.flatMap(({ body }, index) => {
    return masked[index]?.body.metadata.name.includes("[secret") && usesSecrets ? body.metadata.name : [];
  });
  for (const name of secretNames) rememberSecret(name);
  return { objects, masked, secretNames, readsSecrets, allMasked: standIns instanceof SpecwaveError };
}
