import { SpecwaveError } from "../../core/errors.ts";
import { findRoot, findTarget, listTargets, type Target } from "../../plan/target.ts";

/** The stacks of the working tree that a check covers. */
export interface Project {
  readonly root: string;
  readonly targets: readonly Target[];
  /** The one stack that was asked for. */
  readonly named?: string;
  /** Why there is no target. It is an error only if the baseline has none either. */
  readonly missing?: SpecwaveError;
}

export function findProject({ stack, file }: { readonly stack?: string; readonly file?: string }): Project {
  if (file !== undefined) {
    const target = findTarget({ stack, file });
    return { root: target.root, targets: [target], named: target.name };
  }
  const root = findRoot(process.cwd());
  const targets = listTargets(root);
  if (stack === undefined && targets.length > 0) return { root, targets };
  try {
    return { root, targets: [findTarget({ stack })], named: stack };
  } catch (error) {
    if (error instanceof SpecwaveError) return { root, targets: [], named: stack, missing: error };
    throw error;
  }
}
