import type { CharTest } from "./characters.ts";

/** A parsed pattern. Flags are already folded into its tests. */
export type Pattern =
  | { readonly kind: "char"; readonly test: CharTest }
  | { readonly kind: "anchor"; readonly holds: (text: string, at: number) => boolean }
  | { readonly kind: "sequence"; readonly items: readonly Pattern[] }
  | { readonly kind: "choice"; readonly items: readonly Pattern[] }
  | { readonly kind: "group"; readonly index: number; readonly body: Pattern }
  | { readonly kind: "atomic"; readonly body: Pattern }
  | { readonly kind: "look"; readonly body: Pattern; readonly negated: boolean; readonly behind: number }
  | { readonly kind: "reference"; readonly index: number; readonly fold: (code: number) => number }
  | { readonly kind: "conditional"; readonly index: number; readonly yes: Pattern; readonly no: Pattern }
  | Repeat;

export interface Repeat {
  readonly kind: "repeat";
  readonly body: Pattern;
  readonly min: number;
  readonly max: number;
  readonly lazy: boolean;
}

export interface ParsedPattern {
  readonly root: Pattern;
  readonly groupCount: number;
  readonly names: ReadonlyMap<string, number>;
}

/** How many characters a pattern matches, or NaN if that varies. A look-behind needs a number. */
export function widthOf(pattern: Pattern, groups: ReadonlyMap<number, Pattern>): number {
  const common = (items: readonly Pattern[]): number => {
    const widths = new Set(items.map((item) => widthOf(item, groups)));
    return widths.size === 1 ? Math.max(...widths) : Number.NaN;
  };
  switch (pattern.kind) {
    case "char":
      return 1;
    case "anchor":
    case "look":
      return 0;
    case "sequence":
      return pattern.items.reduce((sum, item) => sum + widthOf(item, groups), 0);
    case "choice":
      return common(pattern.items);
    case "conditional":
      return common([pattern.yes, pattern.no]);
    case "group":
    case "atomic":
      return widthOf(pattern.body, groups);
    case "reference": {
      const group = groups.get(pattern.index);
      return group ? widthOf(group, groups) : Number.NaN;
    }
    case "repeat": {
      const each = widthOf(pattern.body, groups);
      if (each === 0 || pattern.max === 0) return 0;
      return pattern.min === pattern.max ? each * pattern.min : Number.NaN;
    }
  }
}

/** The offset of the code point before `at`. */
export function stepBack(text: string, at: number): number {
  return (text.codePointAt(at - 2) ?? 0) > 0xffff ? at - 2 : at - 1;
}
