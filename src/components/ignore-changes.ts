// `ignoreChanges` on a component: a value at one of its paths stays as it was deployed.
import { isPlainObject } from "../core/data.ts";
import { type Origin, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { tryParseJsonPath } from "../core/json-path.ts";
import { isSecret, type Path, secret } from "../core/secret.ts";
import type { Argument } from "../model/from-program.ts";
import { ARGUMENTS_FUNCTION } from "../model/resource.ts";
import type { UnitKey } from "../model/unit.ts";
import { Given, Unknown } from "../plan/inputs/values.ts";
import { invokeProvider } from "./invoke.ts";
import { stackName } from "./unit.ts";

type Leaf = readonly [path: Path, value: unknown];

/** An empty list or map is a value too. */
function flatten(node: unknown, path: Path = []): Leaf[] {
  const entries = Array.isArray(node) ? [...node.entries()] : isPlainObject(node) ? Object.entries(node) : [];
  if (entries.length === 0) return node === undefined ? [] : [[path, node]];
  return entries.flatMap(([key, item]) => flatten(item, [...path, key]));
}

function assemble(leaves: readonly Leaf[], depth = 0): unknown {
  const deeper = leaves.filter(([path]) => path.length > depth);
  if (deeper.length === 0) return leaves[0]?.[1];
  const groups = new Map<Path[number] | undefined, Leaf[]>();
  for (const leaf of deeper) groups.set(leaf[0][depth], [...(groups.get(leaf[0][depth]) ?? []), leaf]);
  const entries = [...groups].map(([key, group]) => [key, assemble(group, depth + 1)] as const);
  if (entries.some(([key]) => typeof key === "string")) return Object.fromEntries(entries);
  return entries.sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => item);
}

/** Settled arguments, as a record stores them. */
export function toArguments(args: unknown): Argument[] {
  return flatten(args).flatMap(([path, leaf]): Argument | [] => {
    if (leaf instanceof Unknown) return { path, from: "unknown" };
    if (leaf instanceof Given) return { path, value: leaf.value, from: "output", isSecret: leaf.isSecret };
    if (isSecret(leaf)) return { path, value: leaf.reveal(), isSecret: true };
    return typeof leaf === "function" ? [] : { path, value: typeof leaf === "bigint" ? String(leaf) : leaf };
  });
}

function toLeaf({ path, value, from, isSecret = false }: Argument): Leaf {
  if (from === "output") return [path, new Given(value, isSecret)];
  return [path, isSecret ? secret(value) : value];
}

export interface IgnoreRequest {
  readonly paths: readonly string[];
  /** The unit's key, and then those that it had before. */
  readonly units: readonly UnitKey[];
  readonly at: Origin;
}

export async function keepDeployed(
  args: unknown,
  { paths, units, at }: IgnoreRequest,
): Promise<{ args: unknown; mustNotChange?: boolean }> {
  if (paths.length === 0) return { args };
  const answer = await invokeProvider(ARGUMENTS_FUNCTION, { units, stack: stackName() });
  if (answer.refusal)
    throw new SpecwaveError({ at, message: `\`ignoreChanges\` needs the state, and ${answer.refusal}` });
  const [now, old] = [flatten(args), (JSON.parse(answer.args ?? "[]") as Argument[]).map(toLeaf)];
  const tests = paths.map((path) => tryParseJsonPath(path) ?? (() => false));
  throwIfAny(
    paths
      .filter((_, index) => ![...now, ...old].some(([path]) => tests[index]?.(path)))
      // What lies inside an unknown value may be anything.
      .filter((path) => !now.some(([above, leaf]) => leaf instanceof Unknown && path.startsWith(above.join("."))))
      .map((path) => ({
        at,
        message: `\`ignoreChanges\` has "${path}", where the arguments have no value that could be kept`,
        hint: "name an argument such as `sets.replicaCount`, and none that shapes the graph; for a field of a live object, use `ignoreDrift`",
      })),
  );
  if (answer.args === undefined) return { args, mustNotChange: answer.isDeployed || undefined };

  const isIgnored = ([path]: Leaf): boolean => tests.some((test) => test(path));
  const kept = new Map(old.filter(isIgnored).map((leaf) => [JSON.stringify(leaf[0]), leaf]));
  // A kept value stays in its place, as the order of an environment's lines matters.
  const inPlace = now.flatMap((leaf) =>
    isIgnored(leaf) ? [kept.get(JSON.stringify(leaf[0])) ?? []].filter((each) => each.length > 0) : [leaf],
  ) as Leaf[];
  return { args: assemble([...new Set([...inPlace, ...kept.values()])]) ?? {} };
}
