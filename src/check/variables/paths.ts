import { isDeepStrictEqual } from "node:util";
import { type Data, type DataMap, originOf, VaultText } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { isSecret, MASK, type Path } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";

const STEP = /(?:^|\.)([^.[\]]+)|\[(?:"([^"]*)"|'([^']*)'|(\d+))\]/gy;

/** Reads `a.b`, `a[0]` and `a["x.y"]`. */
export function parsePath(text: string): string[] {
  const steps = [...text.matchAll(STEP)];
  if (text !== "" && steps.map(([written]) => written).join("") === text) {
    return steps.map((step) => step.slice(1).find((part) => part !== undefined) ?? "");
  }
  throw new SpecwaveError({
    message: `"${text}" is not a variable`,
    hint: 'write name, name.key, name[0] or name["a.b"]',
  });
}

export const startsWith = (path: Path, start: Path): boolean =>
  start.length <= path.length && start.every((step, index) => String(step) === String(path[index]));

/** Whether one is the other, or a part of it. */
export const overlap = (a: Path, b: Path): boolean => startsWith(a, b) || startsWith(b, a);

export const revealed = (data: Data): Data => (isSecret(data) ? revealed(data.reveal()) : data);

function deeplyRevealed(given: Data): Data {
  const data = revealed(given);
  if (Array.isArray(data)) return data.map(deeplyRevealed);
  return data instanceof Map ? new Map([...data].map(([key, value]) => [key, deeplyRevealed(value)])) : data;
}

/** Whether two values are written alike. Inline vault values are compared without decrypting them. */
export const isSameData = (a: Data, b: Data): boolean =>
  a === b || isDeepStrictEqual(deeplyRevealed(a), deeplyRevealed(b));

/** A written value that is fit to print. */
export function masked(data: Data): Data {
  if (isSecret(data) || data instanceof VaultText) return MASK;
  if (Array.isArray(data)) return data.map(masked);
  return data instanceof Map ? new Map([...data].map(([key, value]) => [key, masked(value)])) : data;
}

export interface Entry {
  readonly path: readonly string[];
  readonly value: Data;
  readonly at?: Origin;
  /** It is a part of a secret value. */
  readonly withinSecret: boolean;
}

/** The entries of a map or a list, or the one named `only`; none for any other value. */
export function childrenOf({ path, value, at, withinSecret }: Entry, only?: string): Entry[] {
  const container = revealed(value);
  if (!(container instanceof Map || Array.isArray(container))) return [];
  const entries = [...container.entries()].filter(([key]) => only === undefined || String(key) === only);
  return entries.map(([key, item]) => ({
    path: [...path, String(key)],
    value: item,
    at: originOf(container, key)?.key ?? at,
    withinSecret: withinSecret || isSecret(value),
  }));
}

export const rootEntry = (value: DataMap): Entry => ({ path: [], value, withinSecret: false });

/** The deepest entry that `variables` has along `path`. Its own path says how far that is. */
export function follow(variables: DataMap, path: readonly string[]): Entry {
  let entry = rootEntry(variables);
  for (const step of path) {
    const [next] = childrenOf(entry, step);
    if (!next) break;
    entry = next;
  }
  return entry;
}

/** A path that a secret may have steered, cut back to the keys that are written in clear. */
export function discreetName(path: Path, layers: readonly DataMap[]): string {
  const steps = path.map(String);
  const isInClear = (layer: DataMap, length: number): boolean => {
    const entry = follow(layer, steps.slice(0, length));
    return entry.path.length === length && !entry.withinSecret;
  };
  const shown = steps.filter((_, index) => index === 0 || layers.some((layer) => isInClear(layer, index + 1)));
  return redact(formatPath(shown));
}

/** What a deep merge treats as one value: all but a map with entries. A secret is one leaf, keys and all. */
export function leavesOf(entry: Entry): Entry[] {
  const isBranch = entry.value instanceof Map && (entry.value.size > 0 || entry.path.length === 0);
  return isBranch ? childrenOf(entry).flatMap(leavesOf) : [entry];
}
