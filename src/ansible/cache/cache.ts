import type { Data } from "../../core/data.ts";
import { Sealed } from "../../jinja/values/cell.ts";
import type { Value } from "../../jinja/values/value.ts";
import { type Container, isTemplateText } from "../variables/entry.ts";
import type { VariableDependency } from "./dependency.ts";

// A template's result depends only on its text and on the data that it looked up, so scopes in which it would find
// data alike can share it. That fails for what reads anything else, and all such reads are counted here.

export interface Result {
  readonly value: Value;
  /** Through other variables too. `undefined` when the value depends on more than variables. */
  readonly dependsOn: readonly VariableDependency[] | undefined;
  /** Set when it depends on which file is being rendered. */
  readonly file: { readonly path: string | undefined } | undefined;
  /** For a trace. */
  readonly reads: readonly object[];
  /** Under 2.16, it is the text of `to_json` or the like. */
  readonly staysText: boolean;
}

let marks = 0;

/** Notes that a render read something other than a variable: the clock, chance, a file, or a user's function. */
export function markUncacheable(): void {
  marks++;
}

/** A render can be cached if this count is the same after it as before. */
export const uncacheableMarks = (): number => marks;

/** A list or a dict stays tied to its scope, as it renders its items only when they are read. */
export const isCacheable = (value: Value): boolean =>
  typeof value !== "object" ||
  value === null ||
  (value instanceof Sealed && (value.isText || value.about.isScalar === true));

interface Reader {
  readonly hostName: string | undefined;
  matchesAll(dependsOn: readonly VariableDependency[]): boolean;
}

/** What one template or piece gave, for the variables that it was last worked out from. */
export class LatestResults {
  // Hosts come in turn, so what the last three had is the likeliest to fit.
  private newest: Result | undefined = undefined;
  private second: Result | undefined = undefined;
  private third: Result | undefined = undefined;
  /** Each host's own latest, once there are more than three. Its next service may well want the same. */
  private byHost: Map<string | undefined, Result> | undefined = undefined;

  find(reader: Reader): Result | undefined {
    const { newest, second, third } = this;
    const own = this.byHost?.get(reader.hostName);
    if (own?.dependsOn && reader.matchesAll(own.dependsOn)) return own;
    if (newest?.dependsOn && reader.matchesAll(newest.dependsOn)) return newest;
    if (second?.dependsOn && reader.matchesAll(second.dependsOn)) return second;
    return third?.dependsOn && reader.matchesAll(third.dependsOn) ? third : undefined;
  }

  add(result: Result, reader: Reader): void {
    if (this.third) {
      this.byHost ??= new Map();
      this.byHost.set(reader.hostName, result);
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

/** The results of each piece of a template, and of each text that a variable holds. */
export class CacheTable {
  private readonly pieces = new Map<object, LatestResults>();
  /** A text gives another result if it is a secret, or is rendered as a file is. */
  private readonly texts = [0, 1, 2, 3].map(() => new Map<string, LatestResults>());

  of(piece: object): LatestResults {
    return latestIn(this.pieces, piece);
  }

  ofEntry(text: string, container: Container, key: Data, isSecret: boolean): LatestResults {
    const kind = (isSecret ? 2 : 0) + (isTemplateText(container, key) ? 1 : 0);
    return latestIn(this.texts[kind] as Map<string, LatestResults>, text);
  }
}

/** What projects that have the same settings share. */
export class RenderCache {
  readonly scopes = new CacheTable();
  /** Apart, since a value read through `hostvars` cannot itself use `hostvars`. */
  readonly peers = new CacheTable();
  /** Once `hostvars` has shown where a project lies, no project's can stand for another's. */
  hasShownPlace = false;
}

/** Lets the engines of one run take over one another's results. They must all have the same vault passwords. */
export type RenderCaches = Map<string, RenderCache>;
