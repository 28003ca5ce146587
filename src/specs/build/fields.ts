import * as z from "zod/mini";
import { UnsafeText, VaultText } from "../../core/data.ts";
import { isSecret, type Secret } from "../../core/secret.ts";
import type { Jinja } from "../../model/fields.ts";

// The kinds of value that a spec's fields take. What Jinja renders to is checked later, host by host.

/** Keys under `x-` are the user's own: a home for YAML anchors. */
export const OWN_KEYS = { patternProperties: { "^x-": {} } };

export const holdsJinja = (text: string): boolean => /\{[{%#]/.test(text);

export const jinja = z
  .custom<Jinja>((value) => typeof value === "string" && holdsJinja(value), { params: { expected: "Jinja" } })
  .register(z.globalRegistry, { type: "string", pattern: "\\{[{%]" });

const quotedNumber = z
  .custom<`${number}`>((value) => typeof value === "string" && /^[+-]?\d[\d_.]*$/.test(value), {
    params: { expected: "a number" },
  })
  .register(z.globalRegistry, { type: "string", pattern: "^[+-]?[0-9][0-9_.]*$" });

const tagged = z
  .custom<Secret>((value: unknown) => isSecret(value) || value instanceof VaultText || value instanceof UnsafeText, {
    params: { expected: "text" },
  })
  .register(z.globalRegistry, { type: "string" });

/** A string, which may be `!vault`, `!unsafe` or `secret()`. */
export const text = z.union([z.string(), tagged]);

export const scalar = z.union([z.string(), z.number(), z.boolean(), tagged]);

export const textOrNumber = z.union([z.string(), z.number(), tagged]);

export const flag = z.union([z.boolean(), jinja]);

export const whole = z.union([z.int(), quotedNumber, jinja]);

export const seconds = z.union([z.number(), quotedNumber, jinja]);

export const limit = z.union([z.int(), quotedNumber, z.literal("unlimited"), jinja]);

export const names = z.union([z.readonly(z.array(z.string())), jinja]);

export const paths = z.union([z.string(), z.readonly(z.array(z.string()))]);

export const commandLine = z.union([z.string(), tagged, z.readonly(z.array(textOrNumber).check(z.minLength(1)))]);

export const share = z
  .custom<`${number}%`>((value) => typeof value === "string" && value.endsWith("%"), {
    params: { expected: 'a share such as "25%"' },
  })
  .register(z.globalRegistry, { type: "string", pattern: "%$" });
