// The types of the fields of a stack that its schemas check by code. `config.ts` is generated, and builds on these.
import type { Secret } from "../core/secret.ts";

/** JSON, any part of which may be wrapped in `secret()`. */
export type SetValue =
  | null
  | boolean
  | number
  | string
  | Secret<SetValue>
  | readonly SetValue[]
  | { readonly [key: string]: SetValue | undefined };

/** Text that holds Jinja, where a field is otherwise not text. */
export type Jinja = `${string}{{${string}` | `${string}{%${string}`;

/** A length of time, such as `90s`, `5m` or `1h30m`. */
export type Duration =
  | `${number}${"ms" | "s" | "m" | "h"}`
  | `${number}h${number}${"m" | "s"}`
  | `${number}m${number}s`
  | `${number}h${number}m${number}s`;

/** A filter, test or lookup of your own. It gets and returns plain JavaScript values. */
export type Plugin = (...args: never[]) => unknown;

/** Keys that start with `x-` are the user's own. */
export interface OwnKeys {
  readonly [key: `x-${string}`]: unknown;
}
