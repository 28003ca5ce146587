import type { AnsibleVersion } from "../builtin.ts";
import type { BuiltinKind } from "../runtime/environment.ts";
import type { Block } from "../runtime/frame.ts";
import type { Body, Tag } from "../syntax/tree.ts";
import type { Layout } from "./layout.ts";

/** What is known of the whole template being compiled, and what compiling it gathers. */
export interface Unit {
  readonly release: AnsibleVersion;
  /** Once compiled, only a template that `mutates` still needs it, and the others let it go. */
  body: Body;
  /** Whether it can change a value in place. */
  readonly mutates: boolean;
  /** Whether it surely changes no value, so that hosts may share its results. */
  readonly shares: boolean;
  /** Whether its result is surely text, and not a value that stands alone. */
  readonly givesText: boolean;
  /** Whether it can tell that 2.20 copies the lists and dicts written in it. See runtime/literals.ts. */
  readonly copiesLiterals: boolean;
  readonly blocks: Map<string, Block>;
  /** The filters and tests that must exist even if they are never reached. */
  readonly required: { readonly kind: BuiltinKind; readonly name: string; readonly tag: Tag }[];
}

/** Where in the template a piece is being compiled. */
export interface Position {
  readonly unit: Unit;
  readonly layout: Layout;
  readonly tag: Tag;
  /** In the outermost frame, whose assignments others can import. */
  readonly topLevel: boolean;
  /** Under an `if` of this frame. */
  readonly conditional: boolean;
  /** Output here is dropped once `extends` has run. */
  readonly yieldsToParent: boolean;
}

export function inTag({ unit, layout, topLevel, conditional, yieldsToParent }: Position, tag: Tag): Position {
  return { unit, layout, tag, topLevel, conditional, yieldsToParent };
}

export function underCondition({ unit, layout, tag, topLevel, yieldsToParent }: Position): Position {
  return { unit, layout, tag, topLevel, conditional: true, yieldsToParent };
}

export function inFrame({ unit, tag, yieldsToParent }: Position, layout: Layout): Position {
  return { unit, layout, tag, topLevel: false, conditional: false, yieldsToParent };
}

/** For a frame whose output is gathered into a value. */
export const inCapture = (at: Position, layout: Layout): Position => ({
  ...inFrame(at, layout),
  yieldsToParent: false,
});
