import type { Value } from "../jinja/values/value.ts";

const TRUE: readonly Value[] = ["y", "yes", "on", "1", "true", "t", 1n, 1, true];
const FALSE: readonly Value[] = ["n", "no", "off", "0", "false", "f", 0n, 0, false];

/** A boolean as Ansible's options spell it, which is more ways than the `bool` filter knows. */
export function tryBoolean(value: Value): boolean | undefined {
  const word = typeof value === "string" ? value.trim().toLowerCase() : value;
  return TRUE.includes(word) ? true : FALSE.includes(word) ? false : undefined;
}
