import type { Data, DataMap } from "../../core/data.ts";
import { unsafeCollections } from "../../core/yaml/tags.ts";
import { type Container, holdsTemplateText } from "../variables/entry.ts";

/** Whether its entries alone say how it renders. */
const isUnmarked = (container: Container): boolean =>
  !unsafeCollections.has(container) && !holdsTemplateText(container);

function listsAreAlike(a: readonly Data[], b: readonly Data[]): boolean {
  for (let index = 0; index < a.length; index++) if (!areAlike(a[index], b[index])) return false;
  return true;
}

const mapsAreAlike = (a: DataMap, b: DataMap): boolean =>
  listsAreAlike([...a.values()], [...b.values()]) && listsAreAlike([...a.keys()], [...b.keys()]);

/**
 * True only if no template can tell two pieces of loaded data apart. Maps and lists are compared entry by entry, in
 * order. Any other object, such as a secret or a vault value, is like itself alone.
 */
export function areAlike(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object") return false;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && listsAreAlike(a, b) && isUnmarked(a) && isUnmarked(b);
  return (
    a instanceof Map && b instanceof Map && a.size === b.size && isUnmarked(a) && isUnmarked(b) && mapsAreAlike(a, b)
  );
}
