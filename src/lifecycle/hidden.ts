// Masks the secret Outputs that a program put where a unit has no way to mark them, such as an address or a version.
import { isPlainObject } from "../core/data.ts";
import { hiddenPattern } from "../core/redact.ts";
import { standInOf } from "./context.ts";
import type { DesiredUnit } from "./record.ts";

/** A copy of JSON data with each hidden value of these records masked. A change keeps its `unit` and `action`. */
export function maskHidden<T>(data: T, ...records: readonly (Pick<DesiredUnit, "key" | "hidden"> | undefined)[]): T {
  const hidden = records.flatMap((record) => record?.hidden ?? []);
  if (hidden.length === 0) return data;
  const key = records.find(Boolean)?.key ?? "";
  const pattern = hiddenPattern(hidden);
  const maskText = (text: string): string => text.replace(pattern, (found) => standInOf(key, found));
  const mask = (node: unknown): unknown => {
    if (typeof node === "string") return maskText(node);
    if (Array.isArray(node)) return node.map(mask);
    if (!isPlainObject(node)) return node;
    return Object.fromEntries(
      Object.entries(node).map(([name, item]) => [name, name === "unit" || name === "action" ? item : mask(item)]),
    );
  };
  return mask(data) as T;
}
