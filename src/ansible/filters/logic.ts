import { type AnsibleVersion, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { Group } from "../../jinja/filters/sorting.ts";
import { Sealed, unseal } from "../../jinja/values/cell.ts";
import { equals } from "../../jinja/values/compare.ts";
import { str } from "../../jinja/values/print.ts";
import { truthy, typeName, Undefined, type Value } from "../../jinja/values/value.ts";

function toBool(value: Value, release: AnsibleVersion): Value {
  if (value === null && release === "2.16") return null;
  return typeof value === "string" ? ["yes", "on", "true", "1"].includes(value.toLowerCase()) : equals(value, 1n);
}

function typeDebug(value: Value, release: AnsibleVersion): string {
  if (release === "2.16") {
    if (value instanceof Group) return "_GroupTuple";
    if (!(value instanceof Sealed && value.about.ciphertext)) return typeName(unseal(value));
    return value.about.aliased ? "AnsibleUnsafeText" : "AnsibleVaultEncryptedUnicode";
  }
  return value instanceof Undefined ? "UndefinedMarker" : typeName(unseal(value));
}

const PASSES_ON = { acceptsUndefined: true, sealed: true, markup: true };

export const LOGIC_FILTERS: BuiltinTable = {
  bool: builtin("", ({ release }, input) => toBool(input, release)),
  ternary: builtin(
    "true_val, false_val, none_val?",
    (_, input, ifTrue, ifFalse, ifNone = null) => {
      if (input === null && ifNone !== null) return ifNone;
      return truthy(input) ? ifTrue : ifFalse;
    },
    PASSES_ON,
  ),
  mandatory: builtin(
    "msg?",
    (_, input, message = null) => {
      if (!(input instanceof Undefined)) return input;
      return fail(message === null ? "a mandatory variable is not defined" : str(unseal(message)));
    },
    PASSES_ON,
  ),
  type_debug: builtin("", ({ release }, input) => typeDebug(input, release), PASSES_ON),
};
