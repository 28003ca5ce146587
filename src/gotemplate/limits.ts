/** Each is far above real use. They turn a runaway template into an error before it takes the machine. */
export const LIMITS = {
  /** Actions run and function calls; a call with a large result counts as several. */
  steps: 1_000_000,
  /** Bytes of a string, and of the output. */
  bytes: 64 * 1024 * 1024,
  /** Values in a list or map, at any depth. */
  items: 1_000_000,
  /** Templates calling templates, and nesting in a template or a value. */
  depth: 500,
} as const;

/** A limit was reached. The message quotes no value, so it can be shown where secrets were read. */
export class LimitError extends Error {}

export function checkLimit(limit: keyof typeof LIMITS, size: number | bigint): void {
  if (size <= LIMITS[limit]) return;
  const messages = {
    steps: `the template takes more than ${LIMITS.steps} steps`,
    bytes: `text grows beyond ${LIMITS.bytes / 1024 / 1024} MiB`,
    items: `a value holds more than ${LIMITS.items} items`,
    depth: `nesting or recursion goes more than ${LIMITS.depth} levels deep`,
  };
  throw new LimitError(messages[limit]);
}
