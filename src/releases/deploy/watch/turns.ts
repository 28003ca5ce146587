// Applies the objects of a release, each when those that it waits for are there or ready.
import { someOf } from "../../../core/prose.ts";
import type { KubeObject } from "../../../kube/manifest.ts";
import type { Order } from "../../nelm/order.ts";
import type { Watcher } from "./watcher.ts";

const MOST_NAMED = 2;

export interface Turns {
  readonly order: Order;
  apply(object: KubeObject): Promise<void>;
  /** `isNeeded` says that another object waits for this one. */
  awaitReady(object: KubeObject, isNeeded: boolean): Promise<unknown>;
}

/** Objects whose turn has come go in the order of `order`, which is Helm's. The first failure ends it all. */
export async function applyInTurn(watcher: Watcher, { order, apply, awaitReady }: Turns): Promise<void> {
  const { progress, keyOf } = watcher;
  const needed = new Set([...order.values()].flatMap(({ ready }) => ready));
  const [waiting, asked, free] = [new Map(order), new Set<KubeObject>(), new Set<KubeObject>()];
  const [present, ready] = [new Set<KubeObject>(), new Set<KubeObject>()];
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];
  const begin = (work: Promise<unknown>, then: () => unknown): void => {
    const task = work.then(then, (error: unknown) => failures.push(error)).then(() => void running.delete(task));
    running.add(task);
  };
  for (;;) {
    if (failures.length > 0) throw failures[0];
    watcher.signal.throwIfAborted();
    const held = new Map<KubeObject, string[]>();
    for (const [object, needs] of waiting) {
      const blocker = needs.ready.find((each) => !ready.has(each)) ?? needs.present.find((each) => !present.has(each));
      if (blocker) held.set(blocker, (held.get(blocker) ?? []).concat(keyOf(object)));
      if (blocker || asked.has(object)) continue;
      asked.add(object);
      if (watcher.annotationsOf(object).externalDependencies.length === 0) free.add(object);
      else begin(watcher.awaitExternal(object), () => free.add(object));
    }
    progress.set(
      order,
      [...held].map(([blocker, keys]) => [someOf(keys, MOST_NAMED), `not applied until ${keyOf(blocker)} is ready`]),
    );
    const next = [...waiting.keys()].find((object) => free.has(object));
    if (next) {
      await apply(next);
      waiting.delete(next);
      present.add(next);
      begin(awaitReady(next, needed.has(next)), () => ready.add(next));
    } else if (running.size > 0) await Promise.race(running);
    else if (waiting.size > 0) throw new Error(`${[...waiting.keys()].map(keyOf).join(", ")} wait for each other`);
    else return;
  }
}
