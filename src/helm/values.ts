import type { Json, JsonObject, MarkedJson, Path } from "../core/secret.ts";
import { isMap, valueAt } from "./manifest.ts";

/** Values in the form that Helm takes: a document for its input, and arguments. */
export interface HelmValues {
  readonly input: string;
  readonly args: readonly string[];
}

/** From here up, Go prints a float with an exponent. */
const FIRST_EXPONENT = 1e6;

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

/** The document that the chart gets. A secret cannot go through `--set`, so a large secret integer goes as its digits. */
export function valuesDocument({ json, secrets }: MarkedJson, integers: readonly Path[]): Json {
  return mapLeaves(json, (leaf, path) => {
    const isLarge = typeof leaf === "number" && Math.abs(leaf) >= FIRST_EXPONENT;
    return isLarge && isUnder(path, integers) && isUnder(path, secrets) ? String(leaf) : leaf;
  });
}

/** Helm reads every number of a document as a float. Only `--set` gives a chart an integer. */
export function helmValues(values: MarkedJson, integers: readonly Path[]): HelmValues {
  const { json, secrets } = values;
  const sets = integers.filter((path) => Number.isInteger(valueAt(json, ...path)) && !isUnder(path, secrets));
  // Helm reads the JSON as YAML, which refuses or folds these characters.
  const input = JSON.stringify(valuesDocument(values, integers)).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return {
    input: `${input}\n`,
    args: ["--values=-", ...sets.map((path) => `--set=${setPath(json, path)}=${valueAt(json, ...path)}`)],
  };
}
