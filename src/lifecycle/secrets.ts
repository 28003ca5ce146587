import { isPlainObject } from "../core/data.ts";
import { rememberSecret, rememberSecretsOf } from "../core/redact.ts";
import type { MarkedJson, MarkedText } from "../core/secret.ts";

export function rememberLeaves(value: unknown): void {
  if (typeof value === "string") rememberSecret(value);
  else if (typeof value === "object" && value !== null) Object.values(value).forEach(rememberLeaves);
}

function rememberJson({ json, secrets }: MarkedJson): void {
  for (const path of secrets) {
    rememberLeaves(path.reduce<unknown>((node, step) => (node as Record<string, unknown> | null)?.[step], json));
  }
}

/** Has errors and logs mask all that a planned unit marks as secret. It may have been built in another process. */
export function rememberSecretsIn(value: unknown): void {
  if (isPlainObject(value) && Array.isArray(value.secrets)) {
    if (typeof value.text === "string") rememberSecretsOf(value as unknown as MarkedText);
    else rememberJson(value as unknown as MarkedJson);
  } else if (typeof value === "object" && value !== null) Object.values(value).forEach(rememberSecretsIn);
}
