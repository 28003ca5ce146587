// The types by which the compiler checks a release's values against its chart. `specwave types` writes each chart's own.
import type { Secret } from "../core/secret.ts";
import type { ChartConfig, ReleaseStores } from "./config.ts";
import type { SetValue } from "./fields.ts";

/** Carries the type of a chart's values. */
export interface HasValues<Values> {
  /** Only the compiler sees this. It is never set. */
  readonly "~values"?: Values;
}

/** A chart, and the type of its values. */
export interface Chart<Values = unknown> extends ChartConfig, HasValues<Values> {}

/** One value of a chart. It may be a secret, and `null` deletes the chart's default. */
export type ChartValue<T> = T | Secret<T> | null | undefined;

/** Values written in place, for a chart whose values have this type. */
export interface InlineValues<Values> {
  /** Values written in place, merged as a file's are. */
  values: unknown extends Values ? Record<string, SetValue> : Values;
}

export type ValuesSource<Values> = string | ReleaseStores | InlineValues<Values>;

/** Stands where `sets` has a path that the chart does not know, so that the error names it. */
export interface NotInChart<Path> {
  readonly "the chart has no value at": Path;
}

type Field<Node, Key> = unknown extends Node
  ? SetValue
  : Node extends Secret<unknown> | readonly unknown[]
    ? never
    : Node extends object
      ? Key extends keyof Node
        ? Node[Key]
        : never
      : never;

/** What lies beyond an index or an escaped dot is not checked. */
type Step<Node, Key> = Key extends `${string}\\`
  ? SetValue
  : Key extends `${infer List}[${string}`
    ? [Field<Node, List>] extends [never]
      ? never
      : SetValue
    : Field<Node, Key>;

type Walk<Node, Path> = Path extends `${infer Key}.${infer Rest}` ? Walk<Step<Node, Key>, Rest> : Step<Node, Path>;

/** The type of the value at a path of `sets`. */
export type ValueAt<Values, Path> = string extends Path
  ? SetValue
  : [Walk<Values, Path>] extends [never]
    ? NotInChart<Path>
    : unknown extends Walk<Values, Path>
      ? SetValue
      : Walk<Values, Path>;

export type Sets<Values, Path extends PropertyKey> = { [Each in Path]?: ValueAt<Values, Each> };
