// What `defineStack` and `defineService` make the compiler check, beyond the fields themselves.
import type { Secret } from "../core/secret.ts";
import type { HasValues, Sets, ValuesSource } from "../model/chart-values.ts";
import type {
  ChartConfig,
  NeedsConfig,
  NeedsReleases,
  ReleaseConfig,
  ServiceSpec,
  StackConfig,
  TaskConfig,
} from "../model/config.ts";

/** The stack's Pulumi config, which is in `Pulumi.<stack>.yaml`. A key with no `namespace:` is the project's. */
export interface ConfigReader {
  /** The value as text, if it is set. */
  get(key: string): string | undefined;
  /** The value as text. It must be set. */
  require(key: string): string;
  /** The value as a number, if it is set. */
  getNumber(key: string): number | undefined;
  /** The value as a number. It must be set. */
  requireNumber(key: string): number;
  /** The value as `true` or `false`, if it is set. */
  getBoolean(key: string): boolean | undefined;
  /** The value as `true` or `false`. It must be set. */
  requireBoolean(key: string): boolean;
  /** A list or a map, if it is set. */
  getObject<T>(key: string): T | undefined;
  /** A list or a map. It must be set. */
  requireObject<T>(key: string): T;
  /** The value as a secret, if it is set. */
  getSecret(key: string): Secret | undefined;
  /** The value as a secret. It must be set. */
  requireSecret(key: string): Secret;
}

/** A value that the program gives to `Platform`. Put it in a field, or in a template string. It cannot be read. */
export interface StackInput {
  /** Only the compiler sees this. It is never set. */
  readonly "~input": true;
}

/** What a stack that is a function is called with. */
export interface StackContext {
  /** The stack's Pulumi config. */
  readonly config: ConfigReader;
  /** The `inputs` of `new Platform(…)`, by name. */
  readonly inputs: Readonly<Record<string, StackInput>>;
}

/** A stack that reads config or inputs. */
export type StackFunction = (context: StackContext) => object;

type Leaf = Secret<unknown> | StackInput | ((...args: never[]) => unknown);

/** A value in which any part may be an input. */
type WithInputs<T> =
  | StackInput
  | (T extends Leaf ? T : T extends readonly (infer Item)[] ? InputList<Item> : T extends object ? InputFields<T> : T);
type InputFields<T> = { readonly [Key in keyof T]: WithInputs<T[Key]> };
interface InputList<Item> extends ReadonlyArray<WithInputs<Item>> {}

type At<T, Key> = T extends object ? (Key extends keyof T ? T[Key] : never) : never;
type Or<T, Fallback> = [T] extends [never] ? Fallback : T;
type ValuesOf<Chart> = "~values" extends keyof Chart ? NonNullable<Chart["~values"]> : unknown;
type Named<Names extends PropertyKey> = { [Name in Names]?: NeedsReleases | null };

interface CheckedNeeds<Releases extends PropertyKey, Tasks extends PropertyKey>
  extends Omit<NeedsConfig, "releases" | "tasks"> {
  /** Releases, by identity. */
  releases?: Named<Releases> | undefined;
  /** Tasks, by name. */
  tasks?: Named<Tasks> | undefined;
}

/** A release whose values are checked against its chart, and whose needs against its stack. */
interface CheckedRelease<Values, Path extends PropertyKey, Needs>
  extends Omit<ReleaseConfig, "chart" | "values" | "sets" | "needs"> {
  /** The chart to install. */
  chart?: (ChartConfig & HasValues<unknown>) | undefined;
  /** Values files and `{ values: … }`, merged in order. `.tpl` is rendered, `.sops` decrypted. */
  values?: readonly ValuesSource<Values>[] | undefined;
  /** Dotted paths as in `helm --set`, over the values. Types are kept. */
  sets?: Sets<Values, Path> | undefined;
  /** What must be deployed first. */
  needs?: Needs | undefined;
}

interface CheckedTask<Needs> extends Omit<TaskConfig, "needs"> {
  /** What must be deployed first. */
  needs?: Needs | undefined;
}

/** A manifest and a helmfile bring releases that the compiler cannot see. */
type ReleaseNames<Stack> = [At<Stack, "manifest" | "helmfile">] extends [never] ? keyof At<Stack, "releases"> : string;
type NeedsIn<Stack> = CheckedNeeds<ReleaseNames<Stack> & string, keyof At<Stack, "tasks"> & string>;

/** A chart with only a `version` is the defaults' chart. */
type ChartOf<Stack, Release> = [At<At<Release, "chart">, "name">] extends [never]
  ? Or<At<At<Stack, "defaults">, "chart">, unknown>
  : At<Release, "chart">;

type ReleaseIn<Stack, Release> = CheckedRelease<
  ValuesOf<ChartOf<Stack, Release>>,
  Or<KeysOf<At<Release, "sets">>, string>,
  NeedsIn<Stack>
>;

/** A task that is written out must have something to run. One that is only known as a `TaskConfig` is checked when it is built. */
type TaskIn<Stack, Task> = [keyof Task & ("run" | "playbook")] extends [never]
  ? CheckedTask<NeedsIn<Stack>> & { run: string }
  : CheckedTask<NeedsIn<Stack>>;

/** `StackConfig`, narrowed by what `Stack` itself defines. */
export interface CheckedStack<Stack> extends Omit<StackConfig, "releases" | "defaults" | "tasks"> {
  /** Helm releases, by `name[@namespace[@context]]`. */
  releases?: { [Key in keyof At<Stack, "releases">]: ReleaseIn<Stack, At<At<Stack, "releases">, Key>> } | undefined;
  /** Every release starts from these fields, and its own override them. */
  defaults?: ReleaseIn<Stack, At<Stack, "defaults">> | undefined;
  /** Commands that take part in the graph, by name. */
  tasks?: { [Key in keyof At<Stack, "tasks">]: TaskIn<Stack, At<At<Stack, "tasks">, Key>> } | undefined;
}

/** Stands where a value has a field that its type lacks, so that the error names it. */
export interface UnknownField<Key> {
  readonly "there is no field": Key;
}

type KeysOf<T> = T extends Leaf | readonly unknown[] ? never : T extends object ? keyof T : never;
type ItemOf<T> = T extends readonly (infer Item)[] ? Item : never;

/** `T` with each field that `Shape` lacks made impossible. The compiler itself looks for those only in a plain argument. */
type Exact<T, Shape> = unknown extends Shape
  ? T
  : T extends Leaf
    ? T
    : T extends readonly unknown[]
      ? { [Index in keyof T]: Exact<T[Index], ItemOf<Shape>> }
      : T extends object
        ? { [Key in keyof T]: Key extends KeysOf<Shape> ? Exact<T[Key], At<Shape, Key>> : UnknownField<Key> }
        : T;

/** A stack as an object. The first branch is never taken: it only lets the compiler infer `Given`. */
export type StackObject<Given> = [Given] extends [never] ? Given : CheckedStack<Given>;

/** What a stack's function returns, with the same first branch. */
export type StackResult<Given> = [Given] extends [never]
  ? Given
  : InputFields<CheckedStack<Given>> & Exact<Given, CheckedStack<Given>>;

/** A spec, with the same first branch. */
export type SpecObject<Given> = [Given] extends [never] ? Given : ServiceSpec;
