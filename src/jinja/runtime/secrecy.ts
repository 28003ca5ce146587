import { cellsOf, Deferred, Sealed } from "../values/cell.ts";
import { markSecret, taint } from "../values/taint.ts";
import { PyObject, type Value } from "../values/value.ts";

/** Every object that can be reached from a value without rendering anything. */
function reachable(start: unknown): Set<object> {
  const found = new Set<object>();
  const add = (item: unknown): void => {
    if (typeof item === "object" && item !== null) found.add(item);
  };
  add(start);
  for (const item of found) {
    if (Array.isArray(item)) cellsOf(item).forEach(add);
    else if (item instanceof PyObject || item instanceof Deferred) for (const inner of item.held?.() ?? []) add(inner);
  }
  return found;
}

/** Whether a secret has changed this value, or anything in it, in place. */
export function holdsSecret(value: Value): boolean {
  const { objects } = taint;
  if (!objects || typeof value !== "object" || value === null) return false;
  return objects.has(value) || [...reachable(value)].some((item) => objects.has(item));
}

/** For a value that a secret might have changed anywhere inside. */
export function markAllSecret(value: unknown): void {
  for (const item of reachable(value)) markSecret(item);
}

/** Evaluates a part of an expression whose secrecy is to stay with its value, not to spread to the whole. */
export function sealedResult<Input>(evaluate: (input: Input) => Value, input: Input): Value {
  const outer = taint.raised;
  // A secret that was read before may have decided that this part runs at all.
  if (outer) taint.branches++;
  taint.raised = false;
  try {
    const value = evaluate(input);
    const result = taint.raised ? Sealed.of(value) : value;
    taint.raised = false;
    return result;
  } finally {
    if (outer) taint.branches--;
    taint.raised ||= outer;
  }
}

/** Runs statements whose running a secret decided. */
export function inSecretBranch(run: () => void): void {
  taint.branches++;
  try {
    run();
  } finally {
    taint.branches--;
  }
}

/** Runs a render that does not depend on the one that needs it. Only its result carries secrecy back. */
export function apartFromCaller<Result>(run: () => Result): Result {
  const { raised, branches, objects } = taint;
  taint.raised = false;
  taint.branches = 0;
  taint.objects = undefined;
  try {
    return run();
  } finally {
    taint.raised = raised;
    taint.branches = branches;
    taint.objects = objects;
  }
}
