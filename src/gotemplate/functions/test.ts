import { decode } from "../go/bytes.ts";
import { ANY, fn, optionsThenInput, STRING, variadic } from "../go/signature.ts";
import { kindOf, typeOf, type Value } from "../go/values.ts";
import { TEXT, toBool } from "./convert.ts";

function messageIn([message = ""]: Value[]): string {
  if (typeof message !== "string") throw new Error(`the message must be a string, not ${typeOf(message)}`);
  return decode(message);
}

export const test = {
  Assert: optionsThenInput((options, condition) => {
    const message = messageIn(options);
    if (!toBool(condition)) throw new Error(message || "the assertion failed");
    return "";
  }),
  Required: optionsThenInput((options, value) => {
    const message = messageIn(options);
    if (value === null || value === "") throw new Error(message || "a required value was not set");
    return value;
  }),
  Fail: variadic([], TEXT, (options) => Promise.reject(new Error(messageIn(options) || "the template failed")), {
    most: 1,
  }),
  Ternary: fn([ANY, ANY, ANY], (yes, no, condition) => (toBool(condition) ? yes : no)),
  Kind: fn([ANY], kindOf),
  IsKind: fn([STRING, ANY], (kind, value) =>
    kind === "number" ? /^(u?int|float)\d*$/.test(kindOf(value)) : kind === kindOf(value),
  ),
};
