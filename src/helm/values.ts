import type { Json, JsonObject, MarkedJson, Path } from "../core/secret.ts";
import { isMap, valueAt } from "../kube/manifest.ts";

/** Values in the form that Helm takes: a document for its input, and arguments. */
export interface HelmValues {
  readonly input: string;
  readonly args: readonly string[];
}

export const isUnder = (path: Path, prefixes: readonly Path[]): boolean =>
  prefixes.some((prefix) => prefix.every((step, index) => String(step) === String(path[index])));

/** A copy of `node` with `change` applied to each scalar. */
export function mapLeaves(node: Json, change: (leaf: Json, path: Path) => Json, path: Path = []): Json {
  if (Array.isArray(node)) return node.map((item, index) => mapLeaves(item, change, [...path, index]));
  if (!isMap(node)) return change(node, path);
  return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, mapLeaves(item, change, [...path, key])]));
}

export function secretLeaves({ json, secrets }: MarkedJson): Json[] {
  const leaves: Json[] = [];
  for (const path of secrets) mapLeaves(valueAt(json, ...path) ?? null, (leaf) => leaves.push(leaf));
  return leaves.filter((leaf) => leaf !== null);
}

function setPath(json: JsonObject, path: Path): string {
  const steps = path.map((step, depth) => {
    const inList = Array.isArray(valueAt(json, ...path.slice(0, depth)));
    return inList ? `[${step}]` : `.${String(step).replace(/[\\.,=[]/g, "\\$&")}`;
  });
  return steps.join("").slice(1);
}

/** An integer that a float cannot hold is kept as its digits. */
const isInteger = (leaf: Json | undefined): boolean =>
  Number.isInteger(leaf) || (typeof leaf === "string" && /^-?\d+$/.test(leaf));

/** The integers that cannot go through `--set`. */
export function secretIntegers({ json, secrets }: MarkedJson, integers: readonly Path[]): Path[] {
  return integers.filter((path) => isUnder(path, secrets) && isInteger(valueAt(json, ...path)));
}

/** The values as they read back from Helm's record of a revision. */
export function valuesDocument({ json, secrets }: MarkedJson, integers: readonly Path[]): Json {
  return mapLeaves(json, (leaf, path) =>
    isInteger(leaf) && isUnder(path, integers) && !isUnder(path, secrets) ? Number(leaf) : leaf,
  );
}

/** Helm reads every number of a document as a float. Only `--set` gives a chart an integer. */
export function helmValues({ json, secrets }: MarkedJson, integers: readonly Path[]): HelmValues {
  const sets = integers.filter((path) => isInteger(valueAt(json, ...path)) && !isUnder(path, secrets));
  // Helm reads the JSON as YAML, which refuses or folds these characters.
  const input = JSON.stringify(json).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return {
    input: `${input}\n`,
    args: ["--values=-", ...sets.map((path) => `--set=${setPath(json, path)}=${valueAt(json, ...path)}`)],
  };
}
