import type { Data } from "../../core/data.ts";
import { Sealed } from "../../jinja/values/cell.ts";
import type { Value } from "../../jinja/values/value.ts";
import type { Name } from "./name.ts";

// A template's result depends only on the variables that it looked up, so scopes in which those names hold the very
// same data can share it. That fails for what reads anything else, and all such reads are counted here.

/** A variable that a result was made from. */
export interface Need {
  readonly name: Name;
  /** As it was loaded; `undefined` if there was no such variable. */
  readonly data: Data | undefined;
  /** Whether its first reader would have put up with an undefined one, where 2.16 makes that matter. */
  readonly tolerant: boolean | undefined;
}

export interface Result {
  readonly value: Value;
  /** Through other variables too. `undefined` when the value depends on more than variables. */
  readonly needs: readonly Need[] | undefined;
  /** Set when it depends on which file is being rendered. */
  readonly file: { readonly path: string | undefined } | undefined;
  /** For a trace. */
  readonly reads: readonly object[];
  /** Under 2.16, it is the text of `to_json` or the like. */
  readonly staysText: boolean;
}

/** Counts reads of anything but variables by name: the clock, chance, a file, a user's function. */
export const outside = { reads: 0 };

/** A list or a dict stays tied to its scope, as it renders its items only when they are read. */
export const standsAlone = (value: Value): boolean =>
  typeof value !== "object" ||
  value === null ||
  (value instanceof Sealed && (value.isText || value.about.isScalar === true));

interface Reader {
  /** Stands for its host. */
  readonly home: object;
  holdAll(needs: readonly Need[]): boolean;
}

/** What one template or piece gave, for the variables that it was last worked out from. */
export class LatestResults {
  // Hosts come in turn, so what the last three had is the likeliest to fit.
  private newest: Result | undefined = undefined;
  private second: Result | undefined = undefined;
  private third: Result | undefined = undefined;
  /** Each host's own latest, once there are more than three. Its next service may well want the same. */
  private byHost: Map<object, Result> | undefined = undefined;

  find(reader: Reader): Result | undefined {
    const { newest, second, third } = this;
    const own = this.byHost?.get(reader.home);
    if (own?.needs && reader.holdAll(own.needs)) return own;
    if (newest?.needs && reader.holdAll(newest.needs)) return newest;
    if (second?.needs && reader.holdAll(second.needs)) return second;
    return third?.needs && reader.holdAll(third.needs) ? third : undefined;
  }

  add(result: Result, reader: Reader): void {
    if (this.third) {
      this.byHost ??= new Map();
      this.byHost.set(reader.home, result);
    }
    this.third = this.second;
    this.second = this.newest;
    this.newest = result;
  }
}

function latestIn<Key>(table: Map<Key, LatestResults>, key: Key): LatestResults {
  let latest = table.get(key);
  if (!latest) {
    latest = new LatestResults();
    table.set(key, latest);
  }
  return latest;
}

/** The results of each piece of a template, and of each entry of the variables. */
export class SharedResults {
  private readonly pieces = new Map<object, LatestResults>();
  private readonly entries = new Map<object, Map<Data, LatestResults>>();

  of(piece: object): LatestResults {
    return latestIn(this.pieces, piece);
  }

  ofEntry(container: object, key: Data): LatestResults {
    const table = this.entries.get(container) ?? new Map<Data, LatestResults>();
    if (table.size === 0) this.entries.set(container, table);
    return latestIn(table, key);
  }
}
