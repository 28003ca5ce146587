import { isDeepStrictEqual } from "node:util";
import { type Data, type DataMap, originAt, Timestamp } from "../../core/data.ts";
import type { Origin, Problem } from "../../core/errors.ts";
import type { Path } from "../../core/secret.ts";
import { resolvePlain } from "../../core/yaml/scalars.ts";

/** A spec with its fragments and the stack's defaults merged beneath it. Nothing in it is rendered. */
export interface Spec {
  readonly name: string;
  readonly at: Origin;
  /** The variable `service`, with origins. */
  readonly data: DataMap;
  /** Why it cannot be built on any host. `data` then holds what could be read. */
  readonly problems: readonly Problem[];
  /** The lines of a file that it was written in. */
  linesOf(file: string): readonly string[];
}

/** Where a field was written, or the nearest one above it. */
export const locate = (spec: Spec, path: Path): Origin => originAt(spec.data, path)?.key ?? spec.at;

/** A field as written. An empty one counts as unset, which is how a spec undoes a fragment. */
export function fieldAt(root: Data, path: Path): NonNullable<Data> | undefined {
  let node: Data | undefined = root;
  for (let depth = 0; depth < path.length; depth++) {
    const step = path[depth] as string | number;
    if (node instanceof Map) node = node.get(step);
    else if (Array.isArray(node)) node = node[Number(step)];
    else return undefined;
  }
  return node ?? undefined;
}

/** What the author typed, where YAML took it for something other than text: `1.10`, `0755`, `no` or `2024-01-02`. */
export function tryTyped(spec: Spec, path: Path): string | undefined {
  const data = fieldAt(spec.data, path);
  if (data === undefined || typeof data === "string") return undefined;
  const at = data instanceof Timestamp || typeof data !== "object" ? originAt(spec.data, path)?.value : undefined;
  if (!at?.line || !at.column || !/\.ya?ml$/.test(at.file)) return undefined;
  const typed = /^[^\s,\]}]+/.exec(spec.linesOf(at.file)[at.line - 1]?.slice(at.column - 1) ?? "")?.[0];
  // An alias stands for text elsewhere, and 5_000 is a number to whoever writes it.
  return typed !== undefined && !typed.includes("_") && isDeepStrictEqual(resolvePlain(typed), data)
    ? typed
    : undefined;
}
