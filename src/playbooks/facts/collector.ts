import type { Script } from "../../hosts/script.ts";

export type Facts = Record<string, unknown>;

export interface FactSettings {
  readonly subsets: readonly string[];
  readonly factPath: string;
  /** For what may hang, such as a mounted share. */
  readonly seconds: number;
}

/** One subset of the facts: what to ask the host, and what to make of the answers. */
export interface Collector {
  /** A script that fails gives what it has printed until then. `show FILE...` prints text files with no process. */
  questions(settings: FactSettings): Readonly<Record<string, Script>>;
  facts(answer: (name: string) => string): Facts;
}

/** Lines such as `NAME="Debian"`. */
export function assignmentsIn(text: string): Record<string, string | undefined> {
  return Object.fromEntries([...text.matchAll(/^(\w+)=(["']?)(.*)\2\s*$/gm)].map(([, name, , value]) => [name, value]));
}
