import { type Data, UnsafeText } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { OMIT_TEXT } from "../variables/magic.ts";
import type { Variables } from "../variables/variables.ts";

function classIn(data: Data, text: string): string | undefined {
  if (data === text) return "AnsibleUnicode";
  if (data instanceof UnsafeText) return data.text === text ? "AnsibleUnsafeText" : undefined;
  if (isSecret(data)) return classIn(data.reveal(), text);
  for (const item of data instanceof Map || Array.isArray(data) ? data.values() : []) {
    const found = classIn(item, text);
    if (found) return found;
  }
  return undefined;
}

/**
 * What 2.16's `type_debug` calls a string, which depends on where it came from. Our strings carry no such mark, so
 * one counts as loaded from a file if a variable holds the same text.
 */
export function stringClass(text: string, variables: Variables): string {
  if (text === OMIT_TEXT) return "str";
  return (
    classIn(
      variables.names().map((name) => variables.written(name) ?? null),
      text,
    ) ?? "str"
  );
}
