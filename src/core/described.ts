import * as z from "zod/mini";

// Fields with the text that editors and the reference pages show. Every run builds all schemas, so they use
// zod/mini, which takes half as long to load as zod's chained form.

type Schema = z.ZodMiniType;

function describe<Own extends Schema>(schema: Own, description: string): Own {
  z.globalRegistry.add(schema, { description });
  return schema;
}

/** A copy, as other fields may have the same schema. */
export const described = <Inner extends Schema>(schema: Inner, description: string): Inner =>
  describe(schema.clone(), description);

export const optional = <Inner extends Schema>(schema: Inner, description: string): z.ZodMiniOptional<Inner> =>
  describe(z.optional(schema), description);

export const nullish = <Inner extends Schema>(
  schema: Inner,
  description: string,
): z.ZodMiniOptional<z.ZodMiniNullable<Inner>> => optional(z.nullable(schema), description);

export const withDefault = <Inner extends Schema>(
  schema: Inner,
  value: z.core.util.NoUndefined<z.output<Inner>>,
  description: string,
): z.ZodMiniDefault<Inner> => describe(z._default(schema, value), description);
