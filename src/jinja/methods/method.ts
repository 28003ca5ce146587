import { type BoundArguments, parseSignature, type Signature } from "../builtin.ts";
import { fail } from "../errors.ts";
import { unmark } from "../values/markup.ts";
import { noteChange } from "../values/taint.ts";
import { defined, typeName, type Value } from "../values/value.ts";

export interface Method<Receiver = Value> {
  readonly signature: Signature;
  readonly run: (receiver: Receiver, bound: BoundArguments) => Value;
}

export type MethodTable<Receiver> = Readonly<Record<string, Method<Receiver>>>;

/** `parameters` are as for `builtin`. */
export function method<Receiver>(
  parameters: string,
  run: (receiver: Receiver, ...args: Value[]) => Value,
): Method<Receiver> {
  return { signature: parseSignature(parameters), run: (receiver, { args }) => run(receiver, ...args) };
}

/** For a method that takes `*` or `**`. */
export function variadic<Receiver>(parameters: string, run: Method<Receiver>["run"]): Method<Receiver> {
  return { signature: parseSignature(parameters), run };
}

/** Marks a method as changing its receiver, which a secret may thereby enter. */
export function mutating<Receiver extends object>({ signature, run }: Method<Receiver>): Method<Receiver> {
  return {
    signature,
    run(receiver, bound) {
      const result = run(receiver, bound);
      noteChange(receiver);
      return result;
    },
  };
}

export function textArgument(value: Value): string {
  const text = unmark(value);
  return typeof text === "string" ? text : fail(`must be str, not ${typeName(defined(value))}`);
}
