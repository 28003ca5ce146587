import {
  type GoFunction,
  type GoMap,
  isUntypedMap,
  type Members,
  nilIfEmpty,
  type Param,
  typeOf,
  type Value,
} from "./values.ts";

export const ANY: Param<Value> = { name: "any value", take: (value) => value };

export const STRING: Param<string> = {
  name: "string",
  take: (value) => (typeof value === "string" ? value : undefined),
};

/** The integer that a constant such as `2` or `1e3` can stand for. */
export function constantInteger(value: Value): bigint | undefined {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : undefined;
  return typeof value === "bigint" ? value : undefined;
}

export const INT: Param<number> = {
  name: "int",
  take(value, constant) {
    return typeof value === "bigint" || (constant && constantInteger(value) !== undefined) ? Number(value) : undefined;
  },
};

export const MAP: Param<GoMap> = {
  name: "map[string]interface {}",
  take(value) {
    if (value === null) return nilIfEmpty<GoMap>(new Map());
    return isUntypedMap(value) ? value : undefined;
  },
};

export function instanceOf<T>(name: string, type: abstract new (...args: never[]) => T): Param<T> {
  return { name, take: (value) => (value instanceof type ? value : undefined) };
}

type Taken<P extends readonly Param<unknown>[]> = { -readonly [K in keyof P]: P[K] extends Param<infer T> ? T : never };
type Result = Value | Promise<Value>;

export function fn<const P extends readonly Param<unknown>[]>(
  params: P,
  body: (...args: Taken<P>) => Result,
): GoFunction {
  return { params, call: (args) => body(...(args as Taken<P>)) };
}

/** A function whose last parameter gathers any further arguments. */
export function variadic<const P extends readonly Param<unknown>[], R>(
  params: P,
  param: Param<R>,
  body: (...args: [...Taken<P>, R[]]) => Result,
  { least = 0, most = Infinity } = {},
): GoFunction {
  const gather = (args: readonly unknown[]) => [...args.slice(0, params.length), args.slice(params.length)];
  return { params, rest: { param, least, most }, call: (args) => body(...(gather(args) as [...Taken<P>, R[]])) };
}

/** gomplate's usual shape: up to `most` options first, so that the input can come last, from a pipe. */
export function optionsThenInput(
  body: (options: Value[], input: Value) => Result,
  { least = 0, most = 1 } = {},
): GoFunction {
  return variadic([], ANY, (args) => body(args.slice(0, -1), args.at(-1) ?? null), {
    least: least + 1,
    most: most + 1,
  });
}

export interface Argument {
  readonly value: Value;
  /** Written in the template, rather than worked out. */
  readonly constant: boolean;
}

/** The arguments as the function takes them, once their count and types are checked. */
export function bindArguments({ params, rest }: GoFunction, args: readonly Argument[]): unknown[] {
  const [least, most] = [params.length + (rest?.least ?? 0), params.length + (rest?.most ?? 0)];
  if (args.length < least || args.length > most) {
    const upTo = most === Infinity ? " or more" : ` to ${most}`;
    throw new Error(`wrong number of arguments: want ${least}${least === most ? "" : upTo}, got ${args.length}`);
  }
  return args.map(({ value, constant }, index) => {
    const param = params[index] ?? rest?.param ?? ANY;
    const taken = param.take(value, constant);
    if (taken === undefined) throw new Error(`argument ${index + 1} must be ${param.name}, not ${typeOf(value)}`);
    return taken;
  });
}

/** Only a table's own entries count, which keeps `constructor` and its like out of a template's reach. */
export function tryFindMember(members: Members, name: string): GoFunction | undefined {
  const member = Object.hasOwn(members, name) ? members[name] : undefined;
  return typeof member === "function" ? fn([], member) : member;
}
