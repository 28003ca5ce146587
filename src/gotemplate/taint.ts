import type { Value } from "./go/values.ts";

/** A variable's value, or the dot's. */
export interface Binding {
  value: Value;
  secret: boolean;
}

/** Follows secrets through one rendering, to the actions that print them. */
export class Taint {
  /** The action being evaluated has used a secret. */
  raised = false;
  /** `coll.Set` has put a secret in a map, which any map or list may hold. */
  private isInCollections = false;

  read({ value, secret }: Binding): Value {
    if (secret || (this.isInCollections && (value instanceof Map || Array.isArray(value)))) this.raised = true;
    return value;
  }

  /** A value that the action being evaluated has made. */
  bind(value: Value): Binding {
    return { value, secret: this.raised };
  }

  noteCall(name: string): void {
    if (this.raised && (name === "set" || name === "coll.Set")) this.isInCollections = true;
  }
}
