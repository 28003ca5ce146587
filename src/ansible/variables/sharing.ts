import type { Data } from "../../core/data.ts";
import { Sealed } from "../../jinja/values/cell.ts";
import type { Value } from "../../jinja/values/value.ts";

// A template's result depends only on the variables that it looked up, so scopes in which those names hold the very
// same data can share it. That fails for what reads anything else, and all such reads are counted here.

/** A variable that a result was made from. */
export interface Need {
  readonly name: string;
  /** As it was loaded; `undefined` if there was no such variable. */
  readonly data: Data | undefined;
  /** Whether its first reader would have put up with an undefined one, where 2.16 makes that matter. */
  readonly tolerant?: boolean;
}

export interface Result {
  readonly value: Value;
  /** Through other variables too. `undefined` when the value depends on more than variables. */
  readonly needs: readonly Need[] | undefined;
  /** For a trace. */
  readonly reads: readonly object[];
  /** Under 2.16, it is the text of `to_json` or the like. */
  readonly staysText: boolean;
}

/** Counts reads of anything but variables by name: the clock, chance, a file, a user's function. */
export const outside = { reads: 0 };

/** A list or a dict stays tied to its scope, as it renders its items only when they are read. */
export const standsAlone = (value: Value): boolean =>
  typeof value !== "object" || value === null || (value instanceof Sealed && value.isText);

/** Hosts come in turn, so what the last few had is the likeliest to fit. */
const KEPT = 4;

/** The latest results of each template or expression. */
export class SharedResults {
  private readonly results = new Map<object, Map<Data, Result[]>>();

  find(owner: object, key: Data, holds: (need: Need) => boolean): Result | undefined {
    return this.results
      .get(owner)
      ?.get(key)
      ?.find(({ needs }) => needs?.every(holds));
  }

  add(owner: object, key: Data, result: Result): void {
    const byKey = this.results.get(owner) ?? new Map<Data, Result[]>();
    this.results.set(owner, byKey.set(key, [result, ...(byKey.get(key) ?? []).slice(0, KEPT - 1)]));
  }
}
