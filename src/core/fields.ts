import * as z from "zod/mini";
import { isSecret, type MarkedText, plainText, type Secret, secretText } from "./secret.ts";

// Kinds of field that several schemas use.

/** Any scalar, as text. Read from YAML it stays as written, so `1.10` is not `1.1`. */
export const scalarText = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));

const secretScalar = z.custom<Secret<string | number | boolean>>(
  (value) => isSecret(value) && typeof value.reveal() !== "object" && value.reveal() !== undefined,
  { params: { expected: "a secret" } },
);

/** Text that the user may mark with `secret()` or `!secret`. */
export const markableText = z.pipe(
  z.union([scalarText, secretScalar]),
  z.transform((value): MarkedText => (isSecret(value) ? secretText(String(value.reveal())) : plainText(value))),
);

const SECONDS: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const DURATION_PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** A duration as Go writes it (`90s`, `1h30m`), in seconds. */
export function tryParseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.replace(DURATION_PART, "") !== "") return undefined;
  const parts = [...text.matchAll(DURATION_PART)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 0), 0);
}

export const duration = z.pipe(
  scalarText.check(
    z.refine(
      (text) => tryParseDuration(text) !== undefined,
      "this is not a duration\nwrite a number and a unit: 30s, 5m, 1h30m",
    ),
  ),
  z.transform((text) => tryParseDuration(text) ?? 0),
);
