import { type Data, type DataMap, originAt } from "../core/data.ts";
import type { Origin, Problem } from "../core/errors.ts";
import type { Path } from "../core/secret.ts";

/** A spec with its fragments and the stack's defaults merged beneath it. Nothing in it is rendered. */
export interface Spec {
  readonly name: string;
  readonly at: Origin;
  /** The variable `service`, with origins. */
  readonly data: DataMap;
  /** Why it cannot be built on any host. `data` then holds what could be read. */
  readonly problems: readonly Problem[];
}

/** Where a field was written, or the nearest one above it. */
export const locate = (spec: Spec, path: Path): Origin => originAt(spec.data, path)?.key ?? spec.at;

/** A field as written. An empty one counts as unset, which is how a spec undoes a fragment. */
export function fieldAt(root: Data, path: Path): NonNullable<Data> | undefined {
  let node: Data | undefined = root;
  for (const step of path) {
    if (node instanceof Map) node = node.get(step);
    else if (Array.isArray(node)) node = node[Number(step)];
    else return undefined;
  }
  return node ?? undefined;
}
