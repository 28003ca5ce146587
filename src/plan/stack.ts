import { type Data, type DataMap, originAt } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import type { Path } from "../core/secret.ts";
import type { Target } from "./target.ts";

/** A stack file or manifest that was read, in whatever language, and not yet checked. */
export interface Stack {
  readonly target: Target;
  readonly data: DataMap;
  /** Where `data` itself starts. */
  readonly at: Origin;
  /** The project whose `node_modules` its scripts use, if not its own. */
  readonly modulesFrom?: string;
  /** The keys in `data` that a template took from a source whose keys are secret. */
  readonly secretKeys?: readonly string[];
  /** It is set for a stack that reads inputs. `data` then has placeholders, so only a program can deploy it. */
  readonly inputs?: {
    readonly names: readonly string[];
    /** What the stack's function gave, with its references to them. */
    readonly written: unknown;
    /** Reads the stack again, with something else in their place. */
    reread(filled: unknown): Stack;
  };
  /** Its config's secrets have placeholders. */
  readonly lacksSecrets?: boolean;
}

/** Finds where a field of `data` was written, or the nearest one around it. */
export const locator =
  (data: Data, fallback: Origin) =>
  (path: Path): Origin =>
    originAt(data, path)?.key ?? fallback;

/** An empty file is refused rather than read as "remove everything". */
export function requireMap(data: Data, file: string, hint: string): DataMap {
  if (data instanceof Map) return data;
  throw new SpecwaveError({ at: { file, line: 1 }, message: "this file holds no stack", hint });
}
