/** Edits between two words; swapping two neighbours counts as one. */
function distance(a: string, b: string): number {
  let older: number[] = [];
  let old = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        (old[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        (old[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? (older[j - 2] ?? 0) + 1 : Number.POSITIVE_INFINITY,
      );
    }
    [older, old] = [old, row];
  }
  return old[b.length] ?? 0;
}

const fold = (word: string): string => word.toLowerCase().replace(/[-_]/g, "");

/** The candidate that `word` is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word.slice(0, 200));
  let best: string | undefined;
  let bestScore = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = fold(candidate);
    const extends_ = Math.min(typed.length, known.length) >= 3 && (known.startsWith(typed) || typed.startsWith(known));
    const score = Math.min(distance(typed, known), extends_ ? 1.5 : Number.POSITIVE_INFINITY);
    if (score < bestScore) [best, bestScore] = [candidate, score];
  }
  return best;
}

/** A hint for an unknown word: the nearest candidate, else the first few. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const all = [...candidates];
  const best = nearest(word, all);
  if (best !== undefined) return `did you mean "${best}"?`;
  if (all.length === 0) return undefined;
  return `choose from: ${all.slice(0, 20).join(", ")}${all.length > 20 ? ", …" : ""}`;
}
