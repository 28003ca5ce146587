import { runCache } from "../../core/scratch.ts";
import type { Chart } from "../../helm/charts/load.ts";
import { isUnder, mapLeaves } from "../../helm/values.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { withOtherKeys } from "./secret-keys.ts";

export const WORD = /[\p{L}\p{N}]+/gu;

const wordsOf = (text: string): string[] => text.match(WORD) ?? [];
const chartWords = runCache<ReadonlySet<string>>();

/** A test for text made only of words that occur in `texts`. Showing such text tells nobody anything new. */
export function madeOfWordsIn(texts: () => readonly string[]): (text: string) => boolean {
  let known: ReadonlySet<string> | undefined;
  return (text) => {
    known ??= new Set(texts().flatMap(wordsOf));
    const words = wordsOf(text);
    return words.length > 0 && words.every((word) => known?.has(word));
  };
}

function wordsOfChart({ path, files }: Chart): string {
  const words = chartWords(path, () => new Set([...files].flatMap(([file, bytes]) => wordsOf(`${file} ${bytes}`))));
  return [...words].join(" ");
}

/** The same for what anyone can read of a release: its chart, its name, and its values that are not secret. */
export function madeOfPublicWords(release: PlannedRelease, chart: Chart, namespace: string): (text: string) => boolean {
  return madeOfWordsIn(() => {
    const { json, secrets } = withOtherKeys(release.values);
    const open = mapLeaves(json, (leaf, path) => (isUnder(path, secrets) ? null : leaf));
    return [wordsOfChart(chart), release.name, namespace, JSON.stringify(open)];
  });
}
