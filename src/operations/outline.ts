// What the stack's files say, for commands that go by the state and must work when those files are broken.
import { messageOf } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Plan } from "../model/plan.ts";
import type { Unit } from "../model/unit.ts";
import { findTarget, type Target } from "../plan/target.ts";
import type { StackChoice } from "./workspace.ts";

export interface Outline extends Pick<Plan, "groups"> {
  readonly units: readonly Unit[];
}

/** Nothing is rendered. It gives nothing when there is no stack file, or it does not load. */
export async function tryOutline({ stack, file }: StackChoice): Promise<Outline | undefined> {
  let target: Target | undefined;
  try {
    target = findTarget({ stack, file });
    const [{ loadStack }, { openStack }] = await Promise.all([import("../plan/load.ts"), import("../plan/build.ts")]);
    const { units, services } = await openStack(await loadStack(target), { offline: true });
    return { units, groups: services?.groups ?? {} };
  } catch (error) {
    if (target) log.warn(`${target.file} does not load, so only what is in the state is known`);
    log.debug(messageOf(error));
    return undefined;
  }
}
