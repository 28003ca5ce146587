// Helm and the API server quote the fields that they reject, and those may be made from secrets.
import { redact } from "../../core/redact.ts";
import { type Json, MASK } from "../../core/secret.ts";
import { hasSensitiveFields } from "../../helm/sensitive.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { mapLeaves, secretLeaves } from "../../helm/values.ts";
import { FREE_MAPS, type ManifestObject, objectsOfRelease } from "../../kube/manifest.ts";
import type { Snapshot } from "../../model/handler.ts";
import { madeOfPublicWords, madeOfWordsIn, WORD } from "../preview/words.ts";
import type { ReleaseState } from "./state.ts";
import { type ReleaseInput, wantedOf } from "./wanted.ts";

export type Scrubber = (text: string) => string;

/** A message may quote a part of a secret. Shorter words than this are parts of anything. */
const SHORTEST_PART = 4;

/** The words of our own reports and of Helm's, which a chart's scripts are likely to hold too. */
const isReportWord = madeOfWordsIn(() => [
  "resource not ready status message still exists timed out failed complete bound of updated old serving",
  "pod container event exit code restarts Running Pending Failed Error the is in to a",
  Array.from({ length: 100 }, (_, count) => count).join(" "),
]);

function linesOf(node: Json): string[] {
  const lines: string[] = [];
  mapLeaves(node, (leaf, path) => {
    if (FREE_MAPS.test(String(path.at(-2)))) lines.push(String(path.at(-1)));
    return lines.push(...String(leaf).split("\n"));
  });
  return lines;
}

const linesIn = (objects: readonly ManifestObject[]): string[] => objects.flatMap(({ body }) => linesOf(body));

function scrubber(hidden: readonly string[], isPublic: (word: string) => boolean): Scrubber {
  const all = hidden.join("\n");
  const words = new Set(all.match(WORD));
  const isSecret = (word: string): boolean =>
    (word.length < SHORTEST_PART ? words.has(word) : all.includes(word)) && !isPublic(word) && !isReportWord(word);
  return (text) => {
    const parts = redact(text).split(MASK);
    return parts.map((part) => part.replace(WORD, (word) => (isSecret(word) ? MASK : word))).join(MASK);
  };
}

/** Masks the words of whatever the release's preview masks. If it does not render, that error is thrown, masked. */
export async function scrubberOf(input: ReleaseInput): Promise<Scrubber> {
  const { release, chart, namespace } = input;
  const previewed = await wantedOf(input);
  // A needed unit may have made or changed the Secret since the preview.
  const renders = previewed.readsSecrets ? [previewed, await wantedOf(input, "report")] : [previewed];
  const [objects, masked] = [renders.flatMap((each) => each.objects), renders.flatMap((each) => each.masked)];
  const shown = new Set(linesIn(masked));
  const hidden = [...linesIn(objects).filter((line) => !shown.has(line)), ...linesOf(secretLeaves(release.values))];
  return scrubber(hidden, madeOfPublicWords(release, chart, namespace));
}

/** Without the values, any field of a release that had secrets may hold one, but for names that are not known to. */
export function recordedScrubber(
  { hadSecrets, masking }: ReleaseState,
  records: readonly ReleaseRecord[],
  applied: Snapshot = {},
): Scrubber {
  // What a diff has shown is no secret. Without that, a log would lose every word that the manifest has.
  const shown = masking ? Object.values(applied) : [];
  const objects = records.flatMap((record) => objectsOfRelease(decodeRecord(record)));
  const suspect = objects.filter(({ body }) => hadSecrets || hasSensitiveFields(body));
  const names = objects.map(({ body }) => [body.apiVersion, body.kind, body.metadata.name, body.metadata.namespace]);
  const isName = madeOfWordsIn(() => [redact(names.join(" ")), ...shown]);
  return scrubber(linesIn(suspect), isName);
}
