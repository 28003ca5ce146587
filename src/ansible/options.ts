import { didYouMean } from "../core/suggest.ts";
import { fail } from "../jinja/errors.ts";
import { needText } from "../jinja/filters/arguments.ts";
import { needInteger } from "../jinja/filters/numbers.ts";
import { truthy, type Value } from "../jinja/values/value.ts";
import { tryBoolean } from "./boolean.ts";

/** The keyword arguments of a lookup, or of a filter that has many. */
export class Options {
  private readonly given: Map<string, Value>;

  /** With `known` names, separated by spaces, any other is refused. Of two with one name, the later wins. */
  constructor(given: Iterable<readonly [string, Value]>, known?: string) {
    this.given = new Map(given);
    if (known === undefined || this.given.size === 0) return;
    const names = known.split(" ");
    for (const name of this.given.keys()) {
      if (!names.includes(name)) fail(`there is no option '${name}'`, didYouMean(name, names));
    }
  }

  get(name: string, fallback: Value = null): Value {
    const value = this.given.get(name);
    return value === undefined ? fallback : value;
  }

  flag(name: string, fallback: boolean): boolean {
    const value = this.given.get(name);
    return value === undefined ? fallback : truthy(value);
  }

  /** A lookup's switch, which also reads "no" and the like. */
  boolean(name: string, fallback: boolean): boolean {
    return tryBoolean(this.get(name) ?? fallback) ?? false;
  }

  integer(name: string, fallback: number): number {
    return Number(needInteger(this.get(name) ?? BigInt(fallback), name));
  }

  text(name: string, fallback: string): string {
    return needText(this.get(name) ?? fallback, name);
  }
}
