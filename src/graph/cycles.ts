import type { UnitKey } from "../model/unit.ts";

export interface Ordering {
  /** Each unit after those that it needs, and otherwise as given. */
  readonly order: readonly UnitKey[];
  /** Each runs from a unit back to that unit. */
  readonly cycles: readonly (readonly UnitKey[])[];
}

/** A depth-first walk with a stack of its own, so that a long chain cannot overflow JavaScript's. */
export function orderByNeeds(needs: ReadonlyMap<UnitKey, readonly UnitKey[]>): Ordering {
  const done = new Set<UnitKey>();
  const cycles: UnitKey[][] = [];
  for (const start of needs.keys()) {
    if (done.has(start)) continue;
    const trail = [{ key: start, next: 0 }];
    const depths = new Map([[start, 0]]);
    for (let top = trail.at(-1); top !== undefined; top = trail.at(-1)) {
      const need = needs.get(top.key)?.[top.next++];
      if (need === undefined) {
        done.add(top.key);
        trail.pop();
      } else if (!done.has(need)) {
        const seen = depths.get(need);
        if (seen === undefined) depths.set(need, trail.push({ key: need, next: 0 }) - 1);
        else cycles.push([...trail.slice(seen).map((step) => step.key), need]);
      }
    }
  }
  return { order: [...done], cycles };
}
