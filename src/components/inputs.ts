import * as pulumi from "@pulumi/pulumi";
import { isPlainObject } from "../core/data.ts";
import { type Secret, secret } from "../core/secret.ts";

type Later<T> = pulumi.Output<T> | Promise<T>;

/** A value in which any part may be another resource's Output, or a promise. */
export type DeepInput<T> = Later<NonNullable<T>> | Parts<T>;

type Parts<T> = T extends Secret<unknown> | ((...args: never[]) => unknown)
  ? T
  : T extends readonly (infer Item)[]
    ? InputList<Item>
    : T extends object
      ? { readonly [Key in keyof T]: DeepInput<T[Key]> }
      : T;

/** An interface, so that a recursive type such as that of `sets` is expanded only as far as it is used. */
interface InputList<Item> extends ReadonlyArray<DeepInput<Item>> {}

const isPending = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

function replacePending(value: unknown, replace: (pending: unknown) => unknown): unknown {
  if (isPending(value)) return replace(value);
  if (Array.isArray(value)) return value.map((item) => replacePending(item, replace));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replacePending(item, replace)]));
}

function findPending(value: unknown): unknown[] {
  const found: unknown[] = [];
  replacePending(value, (pending) => found.push(pending));
  return found;
}

export const isKnownNow = (value: unknown): boolean => findPending(value).length === 0;

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isPlainObject(value)) return value === undefined || value === null ? value : change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

/**
 * Calls `use` once every Output in `args` is known, with `adapt` applied to their values. A secret Output becomes a
 * marked secret, and the rest stays readable: `pulumi.output(args)` would make all of it secret.
 */
export function whenKnown(
  args: unknown,
  adapt: (leaf: unknown) => unknown,
  use: (args: unknown) => Promise<string>,
): pulumi.Output<string> {
  const outputs = findPending(args).map((pending) => pulumi.output(pending));
  return pulumi.all(outputs).apply(async (values) => {
    const hidden = await Promise.all(outputs.map((output) => pulumi.isSecret(output)));
    const known = values.map((value, index) =>
      mapLeaves(value, (leaf) => (hidden[index] ? secret(adapt(leaf)) : adapt(leaf))),
    );
    return use(replacePending(args, () => known.shift()));
  });
}
