import * as z from "zod/mini";
import { type Data, type DataMap, originOf, setOrigins } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { validate } from "../../core/validate.ts";
import { servicesSchema } from "./schema.ts";

const isOwnKey = (key: Data): boolean => typeof key === "string" && key.startsWith("x-");

/** What a schema should see: the data without the user's own `x-` keys. */
export function withoutOwnKeys(data: Data): Data {
  if (!(data instanceof Map)) return data;
  const kept: DataMap = new Map();
  for (const [key, value] of data) if (!isOwnKey(key)) kept.set(key, withoutOwnKeys(value));
  setOrigins(kept, (key) => originOf(data, key));
  return kept;
}

// Specs written in place are checked one by one, so that a bad one fails alone.
const blockSchema = z.extend(servicesSchema, {
  specs: z.optional(z.union([z.array(z.union([z.string(), z.looseObject({})])), z.string()])),
});

const holderSchema = z.object({ services: blockSchema });

/** A stack's `services` block, checked. */
export type Settings = z.output<typeof blockSchema>;

export function readSettings(config: DataMap, at: Origin): Settings {
  const block: DataMap = new Map([["services", withoutOwnKeys(config)]]);
  return validate(holderSchema, block, at).services;
}
