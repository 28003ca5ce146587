import { markTemplateText } from "../../ansible/scope.ts";
import { type Data, type DataMap, originOf, setOrigins, VaultText } from "../../core/data.ts";
import { isSecret, secret } from "../../core/secret.ts";
import type { Spec } from "./spec.ts";

/** The fields that are rendered as whole files when they are written as text. */
export const TEXT_FIELDS = ["environments", "secrets"];

function copyWith(map: DataMap, change: (value: Data, key: Data) => Data): DataMap {
  const copy: DataMap = new Map([...map].map(([key, value]) => [key, change(value, key)]));
  setOrigins(copy, (key) => originOf(map, key));
  return copy;
}

const hide = (value: Data): Data =>
  value === null || isSecret(value) || value instanceof VaultText ? value : secret(value);

/** A spec as the variable `service`: every value of its `secrets` is secret, and so is whatever is made from one. */
export function serviceVariable({ data }: Spec): DataMap {
  const secrets = data.get("secrets");
  if (!secrets) return data;
  const hidden = secrets instanceof Map ? copyWith(secrets, hide) : hide(secrets);
  const variable = copyWith(data, (value, key) => (key === "secrets" ? hidden : value));
  for (const key of TEXT_FIELDS) if (typeof data.get(key) === "string") markTemplateText(variable, key);
  return variable;
}
