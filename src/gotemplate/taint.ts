import { rememberSecret } from "../core/redact.ts";
import { saysSecret } from "../core/secret-names.ts";
import { decode } from "./go/bytes.ts";
import type { GoMap, Value } from "./go/values.ts";

/** What a value is made from. A higher level covers the lower ones. */
export const PLAIN = 0;
/** It is from the environment, and is secret if the key that receives it says so. */
export const ENVIRONMENT = 1;
export const SECRET = 2;
export type Level = typeof PLAIN | typeof ENVIRONMENT | typeof SECRET;

/** A variable's value, or the dot's. */
export interface Binding {
  value: Value;
  level: Level;
}

/** These tell which variables there are, and nothing of their values. */
const READS_NAMES = /^(len|(coll\.)?(has|keys))$/i;
const READS_ONE = /^(index|coll\.Index)$/;

/** Follows secrets and the environment through one rendering, to the actions that print them. */
export class Taint {
  /** What the action being evaluated has used. */
  level: Level = PLAIN;
  /** Once set, no error quotes a value. */
  hasReadSecretVariable = false;
  /** The map that `.Env` gives, once a template has asked for it. */
  environment: GoMap | undefined;
  /** What `coll.Set` has put in a map, which any map or list may hold. */
  private inCollections: Level = PLAIN;

  raise(level: Level): void {
    if (level > this.level) this.level = level;
  }

  read({ value, level }: Binding): Value {
    this.raise(level);
    if (value instanceof Map || Array.isArray(value)) this.raise(this.inCollections);
    return value;
  }

  /** A value that the action being evaluated has made. */
  bind(value: Value): Binding {
    return { value, level: this.level };
  }

  noteVariable(name: string, value: string): void {
    if (value === "") return;
    this.raise(saysSecret(name) ? SECRET : ENVIRONMENT);
    if (!saysSecret(name)) return;
    this.hasReadSecretVariable = true;
    rememberSecret(value);
  }

  /** Call it when one entry of any value is read. */
  noteEntry(collection: Value, key: Value): void {
    const value = collection === this.environment && typeof key === "string" ? collection.get(key) : undefined;
    if (typeof value === "string") this.noteVariable(decode(String(key)), decode(value));
  }

  /** Call it when a value is used whole. */
  noteWhole(value: Value): void {
    if (value === this.environment) for (const key of value.keys()) this.noteEntry(value, key);
  }

  /** Call it before the function runs, as its error may quote an argument. */
  noteArguments(name: string, args: readonly Value[]): void {
    if (!this.environment || !args.includes(this.environment) || READS_NAMES.test(name)) return;
    if (READS_ONE.test(name)) for (const key of args) this.noteEntry(this.environment, key);
    else this.noteWhole(this.environment);
  }

  noteCall(name: string): void {
    if ((name === "set" || name === "coll.Set") && this.level > this.inCollections) this.inCollections = this.level;
  }
}
