// A stack or a component's arguments, in which some values come from other resources: a Pulumi Output, or a stack's input.
import { isPlainObject } from "../../core/data.ts";
import type { Path } from "../../core/secret.ts";
import { CALL_SITE, writtenAt } from "../define.ts";

/** A scalar that another resource gave. It is data, and never Jinja. */
export class Given {
  constructor(
    readonly value: unknown,
    readonly isSecret: boolean,
  ) {}
}

/** A value that is not known yet. In a template string, `write` puts the text around its placeholders. */
export class Unknown {
  constructor(
    readonly names: readonly string[],
    readonly isSecret: boolean,
    readonly write: (placeholderOf: (name: string) => string) => string = (placeholderOf) =>
      placeholderOf(names[0] ?? ""),
  ) {}
}

/** What is known of one Output. */
export interface Settled {
  readonly value?: unknown;
  readonly isKnown: boolean;
  readonly isSecret: boolean;
}

/** An item that `mapLeaves` leaves out of its list. */
export const LEFT_OUT = Symbol("left out");

/** Copies lists and maps, which keep the place where they were written, and changes all else. */
export function mapLeaves(node: unknown, change: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  // A value that contains itself is refused later, with its place.
  if (path.length > DEEPEST) return node;
  if (Array.isArray(node))
    return node.map((item, index) => mapLeaves(item, change, [...path, index])).filter((item) => item !== LEFT_OUT);
  if (!isPlainObject(node)) return change(node, path);
  const entries = Object.entries(node).map(([key, item]) => [key, mapLeaves(item, change, [...path, key])]);
  const copy = Object.fromEntries(entries.filter(([, item]) => item !== LEFT_OUT));
  return CALL_SITE in node ? writtenAt(copy, String(Reflect.get(node, CALL_SITE))) : copy;
}

const DEEPEST = 200;

export function leavesOf(node: unknown): { readonly leaf: unknown; readonly path: Path }[] {
  const found: { leaf: unknown; path: Path }[] = [];
  mapLeaves(node, (leaf, path) => found.push({ leaf, path }));
  return found;
}

export function toValues(name: string, { value, isKnown, isSecret }: Settled): unknown {
  if (!isKnown) return new Unknown([name], isSecret);
  return mapLeaves(value, (leaf) => (leaf === undefined || leaf === null ? leaf : new Given(leaf, isSecret)));
}
