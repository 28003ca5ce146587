// A chart's `values.schema.json` as a shape.
import { isPlainObject } from "../../core/data.ts";
import { either, type Scalar, type Shape } from "./shape.ts";

/** References can make a small schema unfold without end. What lies past this many parts takes anything. */
const MOST_PARTS = 100_000;
const SCALARS: Readonly<Record<string, Scalar>> = {
  string: "string",
  number: "number",
  integer: "number",
  boolean: "boolean",
};

type Schema = Record<string, unknown>;
const listOf = (value: unknown): unknown[] => [value ?? []].flat();

export function shapeOfSchema(root: unknown): Shape {
  let parts = 0;

  function follow(reference: string, within: readonly string[]): Shape {
    if (!reference.startsWith("#") || within.includes(reference)) return {};
    const steps = reference.split("/").slice(1);
    const keys = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    return convert(
      keys.reduce((node, key) => (isPlainObject(node) ? node[key] : undefined), root),
      [...within, reference],
    );
  }

  function mapOf(
    { properties, additionalProperties: others, patternProperties }: Schema,
    within: readonly string[],
  ): Shape {
    const entries = Object.entries(isPlainObject(properties) ? properties : {});
    const fields = new Map(entries.map(([key, field]) => [key, convert(field, within)]));
    const rest = patternProperties ? {} : others ? convert(others, within) : undefined;
    return { fields, rest, isSealed: others === false };
  }

  function convert(schema: unknown, within: readonly string[]): Shape {
    if (!isPlainObject(schema) || ++parts > MOST_PARTS) return {};
    const types = listOf(schema.type).map(String);
    const choices = listOf(schema.enum ?? schema.const).filter((each) => typeof each !== "object") as Shape["choices"];
    const scalars = types.flatMap((type) => SCALARS[type] ?? []);
    const own: Shape = {
      comment: typeof schema.description === "string" ? schema.description : undefined,
      ...(choices?.length ? { choices } : scalars.length > 0 && { scalars }),
      ...((types.includes("array") || schema.items !== undefined) && { items: convert(schema.items, within) }),
      ...((types.includes("object") || schema.properties !== undefined) && mapOf(schema, within)),
    };
    const branches = ["allOf", "anyOf", "oneOf", "then", "else"].flatMap((keyword) => listOf(schema[keyword]));
    const referred = typeof schema.$ref === "string" ? [follow(schema.$ref, within)] : [];
    return [...referred, ...branches.map((branch) => convert(branch, within))].reduce(either, own);
  }

  return convert(root, []);
}
