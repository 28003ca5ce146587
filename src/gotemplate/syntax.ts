import type { Value } from "./go/values.ts";

/** An operand, then the fields read from it: `(ds "base").image.tag`. `offset` is where it starts in the text. */
export type Operand = Term & { readonly offset: number; readonly fields: readonly string[] };

export type Term =
  | { readonly kind: "constant"; readonly value: Value }
  | { readonly kind: "dot" }
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "function"; readonly name: string }
  | { readonly kind: "group"; readonly pipeline: Pipeline };

export type Command = readonly [head: Operand, ...args: Operand[]];

export interface Pipeline {
  readonly offset: number;
  readonly variables: readonly string[];
  /** `=`, rather than `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly Command[];
}

export interface Control {
  readonly kind: "if" | "with" | "range";
  readonly pipeline: Pipeline;
  readonly body: readonly Node[];
  readonly otherwise: readonly Node[];
}

export type Node =
  | { readonly kind: "text"; readonly bytes: string }
  | { readonly kind: "action"; readonly pipeline: Pipeline }
  | { readonly kind: "template"; readonly name: string; readonly offset: number; readonly pipeline?: Pipeline }
  | { readonly kind: "break" }
  | { readonly kind: "continue" }
  | Control;

export interface Template {
  readonly body: readonly Node[];
  /** What `define` and `block` name. */
  readonly definitions: ReadonlyMap<string, readonly Node[]>;
}

/** A fault at a place in a template. `message` may quote values; `discreet` says what failed and quotes none. */
export class TemplateError extends Error {
  constructor(
    message: string,
    readonly offset: number,
    readonly details: { readonly discreet?: string; readonly hint?: string } = {},
  ) {
    super(message);
  }
}
