import { setImmediate } from "node:timers/promises";
import { throwIfAny } from "../../core/errors.ts";
import { keyOf, type Unit, type UnitKey } from "../../model/unit.ts";
import { FileRegister } from "../../specs/build/shared-files.ts";
import { judge } from "./judge.ts";
import type { Result } from "./result.ts";
import { asFailure, builderOf, type Failed, type Outcome, type Side } from "./side.ts";
import { compareStacks } from "./whole-stack.ts";

/** One stack on both sides. Either may lack it, and the baseline's may not load. */
export interface StackPair {
  readonly name: string;
  readonly base?: Side | Failed;
  readonly tree?: Side;
}

export interface StackCheck {
  /** Picks the units to compare among those of both sides. */
  select(units: readonly Unit[]): readonly Unit[];
  readonly manifests: boolean;
  readonly showSecrets: boolean;
}

/** Units built side by side. Only so many are in memory at once, however large the stack. */
const BATCH = 16;
/** Services wait for nothing, and one side reuses most of what the other has only just rendered. */
const SERVICE_BATCH = 1;
const PAUSE_EVERY_MS = 50;

type BatchBuilder = (batch: readonly Unit[]) => Promise<Outcome[]>;

async function batchBuilder(
  side: Side | Failed | undefined,
  units: readonly Unit[],
  check: StackCheck,
): Promise<BatchBuilder> {
  if (!side || "problems" in side) return async (batch) => batch.map(() => side);
  const build = await builderOf(side, units);
  const known = new Set<UnitKey>(side.open.units.map(keyOf));
  const files = new FileRegister(side.open.services?.catalog.specs ?? []);
  const outcomeOf = async (key: UnitKey): Promise<Outcome> => {
    if (!known.has(key)) return undefined;
    try {
      const unit = await build(key);
      if (unit.kind === "service") throwIfAny(files.add(unit));
      if (unit.kind !== "release" || !check.manifests) return { unit };
      return await (await import("./releases.ts")).manifestsOf(side, unit).then(
        (manifests) => ({ unit, manifests }),
        (error: unknown) => ({ ...asFailure(error, side.relocate), byHelm: true }),
      );
    } catch (error) {
      return asFailure(error, side.relocate);
    }
  };
  return (batch) => side.within(() => Promise.all(batch.map((unit) => outcomeOf(keyOf(unit)))));
}

export async function checkStack({ name, base, tree }: StackPair, check: StackCheck): Promise<Result[]> {
  const sides = { base: base && "open" in base ? base : undefined, tree };
  const all = [...(tree?.open.units ?? []), ...(sides.base?.open.units ?? [])];
  const units = [...new Map(check.select(all).map((unit) => [keyOf(unit), unit])).values()];
  const buildTree = await batchBuilder(tree, units, check);
  const buildBase = await batchBuilder(base, units, check);
  const results: Result[] = [];
  const size = units.every(({ kind }) => kind === "service") ? SERVICE_BATCH : BATCH;
  let pausedAt = 0;
  for (let start = 0; start < units.length; start += size) {
    if (Math.abs(Date.now() - pausedAt) > PAUSE_EVERY_MS) {
      pausedAt = Date.now();
      // Lets Ctrl-C through.
      await setImmediate();
    }
    const batch = units.slice(start, start + size);
    const [after, before] = [await buildTree(batch), await buildBase(batch)];
    for (const [index, unit] of batch.entries()) {
      results.push(
        await judge({
          stack: name,
          unit,
          sides,
          base: before[index],
          tree: after[index],
          showSecrets: check.showSecrets,
        }),
      );
    }
  }
  if (tree && sides.base) results.push(...(await compareStacks(name, sides.base, tree)));
  if (!tree && base && "problems" in base) {
    results.push({
      stack: name,
      unit: "*",
      kind: "stack",
      verdict: "REMOVED",
      restarts: 0,
      baseProblems: base.problems,
    });
  }
  return results.sort((a, b) => (a.unit < b.unit ? -1 : Number(a.unit > b.unit)));
}
