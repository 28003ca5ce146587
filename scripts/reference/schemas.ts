import * as z from "zod/mini";
import { manifestSchema, stackSchema } from "../../src/plan/schema.ts";
import { specFileSchema } from "../../src/specs/build/schema.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** YAML cannot hold a function, and an editor sees a `!secret` as the text that it tags. */
function dropCustomBranches({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod;
  if (def.type === "union")
    jsonSchema.anyOf &&= jsonSchema.anyOf.filter((_, index) => def.options[index]?._zod.def.type !== "custom");
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}

/** The schema of what users write, in the draft that editors know best. */
export function toJsonSchema(schema: z.ZodMiniType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override: dropCustomBranches,
  });
}

export function jsonSchemas(): Record<string, string> {
  const schemas = { stack: stackSchema, spec: specFileSchema, manifest: manifestSchema };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `schemas/${name}.json`,
      `${JSON.stringify({ title: `specwave ${name}`, ...toJsonSchema(schema) }, null, 2)}\n`,
    ]),
  );
}
