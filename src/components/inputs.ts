// The Outputs and promises among a component's arguments.
import * as pulumi from "@pulumi/pulumi";
import { formatPath } from "../core/validate.ts";
import { leavesOf, mapLeaves, type Settled, toValues } from "../plan/inputs/values.ts";
import { settle } from "../pulumi/internals.ts";

const isPending = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

export const isKnownNow = (value: unknown): boolean => !leavesOf(value).some(({ leaf }) => isPending(leaf));

export const settleInput = (input: unknown): Promise<Settled> => settle(pulumi.output(input));

/** An input that says nothing, but makes a resource depend on all that these values come from. */
export const dependencyOn = (values: readonly unknown[]): pulumi.Output<boolean> | undefined =>
  values.length === 0 ? undefined : pulumi.unsecret(pulumi.all(values as unknown[]).apply(() => true));

export const pendingIn = (args: unknown): unknown[] =>
  leavesOf(args).flatMap(({ leaf }) => (isPending(leaf) ? [leaf] : []));

/**
 * Waits for each Output in `args`, and marks what it gave, or that it is unknown. Each keeps its own secrecy:
 * `pulumi.output(args)` would make all of it secret, or all of it unknown.
 */
export async function settleArguments(args: unknown): Promise<unknown> {
  const settled = await Promise.all(pendingIn(args).map(settleInput));
  return mapLeaves(args, (leaf, path) =>
    isPending(leaf) ? toValues(formatPath(path), settled.shift() as Settled) : leaf,
  );
}
