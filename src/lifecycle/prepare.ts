import { availableParallelism } from "node:os";
import { type Problem, problemsOf, SpecwaveError, throwIfAny } from "../core/errors.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import type { Session } from "../operations/run.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import type { Prepared } from "./lifecycle.ts";
import { nameProblems } from "./problems.ts";

/** Rendering is mostly other programs' work and waiting for hosts, so more than one for each core. */
const AT_ONCE = Math.max(16, 2 * availableParallelism());

/** Pulumi checks one resource at a time. This does that work side by side beforehand, and gives all problems at once. */
export async function prepareAll(
  session: Session,
  state: StackState,
  units: readonly PlannedUnit[],
): Promise<Map<UnitKey, Prepared>> {
  // A task's digest takes in those of its needs, which only the program has.
  const queue = units.filter(({ kind }) => kind !== "task");
  const prepared = new Map<UnitKey, Prepared>();
  const problems: Problem[] = [];
  async function work(): Promise<void> {
    for (let unit = queue.shift(); unit && !session.signal.aborted; unit = queue.shift()) {
      const [address, stored] = [session.address(keyOf(unit)), state.units.get(keyOf(unit))];
      try {
        prepared.set(address.unit, await session.lifecycle.prepare(address, unit, stored?.wanted));
        if (stored && !session.options.refresh) await session.lifecycle.owed(address, unit, stored.deployed);
      } catch (error) {
        problems.push(...nameProblems(address.unit, problemsOf(error)));
      }
    }
  }
  await session.interruptibly(() => Promise.all(Array.from({ length: session.options.concurrency || AT_ONCE }, work)));
  if (session.signal.aborted) throw new SpecwaveError("interrupted; nothing was changed");
  throwIfAny(problems);
  return prepared;
}
