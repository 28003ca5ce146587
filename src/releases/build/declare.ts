import type { DataMap } from "../../core/data.ts";
import { formatOrigin, type Origin, type Problem } from "../../core/errors.ts";
import type { DeclaredUnit } from "../../graph/edges.ts";
import { normalizeIdentity, parseIdentity } from "../../graph/identity.ts";
import type { PlannedRelease } from "../../model/release.ts";
import type { Repositories } from "./repositories.ts";
import type { ReleaseSettings } from "./schema.ts";

/** A release with its defaults beneath it, checked but not yet built. */
export interface DeclaredRelease extends DeclaredUnit {
  readonly kind: "release";
  readonly settings: ReleaseSettings;
  /** As written: with only the fields that were given, and with `1.0` apart from `1`. */
  readonly data: DataMap;
  /** Its `sets` without the defaults'. */
  readonly ownSets: DataMap;
  /** Those of the file that declares it. */
  readonly repositories: Repositories;
  /** The address from which helmfile has fetched the chart, of which `settings` name a copy. */
  readonly fetchedFrom?: string;
  /** Adds what a helmfile says of it, and no stack could. */
  finish?(built: BuiltRelease): BuiltRelease;
}

export type BuiltRelease = Omit<PlannedRelease, "needs">;

const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NAMESPACE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

function identityProblem(key: string): Omit<Problem, "at"> | undefined {
  const { name, namespace, context } = parseIdentity(key);
  const form = "a key is name[@namespace[@context]]";
  if (!RELEASE_NAME.test(name)) {
    return { message: `"${name}" cannot name a release`, hint: `${form}; a name is up to 53 of a-z, 0-9, "-" and "."` };
  }
  if (namespace !== undefined && !NAMESPACE_NAME.test(namespace)) {
    return {
      message: `"${namespace}" cannot name a namespace`,
      hint: `${form}; a namespace is up to 63 of a-z, 0-9 and "-"`,
    };
  }
  if (context !== undefined && /\p{Cc}/u.test(context)) return { message: "a context cannot hold control characters" };
  return undefined;
}

/** Bad keys, and two keys for one release. */
export function checkIdentities(keys: readonly string[], locate: (key: string) => Origin): Problem[] {
  const seen = new Map<string, string>();
  return keys.flatMap((key) => {
    const id = normalizeIdentity(key);
    const first = seen.get(id);
    if (first === undefined) seen.set(id, key);
    const problem =
      first === undefined
        ? identityProblem(key)
        : { message: `"${key}" is the same release as "${first}" (${formatOrigin(locate(first))})`, hint: "keep one" };
    return problem ? [{ ...problem, at: locate(key) }] : [];
  });
}
