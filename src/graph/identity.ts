/** A release's key, `name[@namespace[@context]]`. A context may itself hold "@". */
export interface Identity {
  readonly name: string;
  readonly namespace?: string;
  readonly context?: string;
}

export function parseIdentity(key: string): Identity {
  const [name = "", namespace, ...rest] = key.split("@");
  return { name: name.trim(), namespace: namespace?.trim() || undefined, context: rest.join("@").trim() || undefined };
}

/** The one spelling of a key: `api@` and `api@@` are `api`. */
export function normalizeIdentity(key: string): string {
  const { name, namespace, context } = parseIdentity(key);
  if (context) return `${name}@${namespace ?? ""}@${context}`;
  return namespace ? `${name}@${namespace}` : name;
}
