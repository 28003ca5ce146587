// What a chart takes at one place of its values.

export type Scalar = "string" | "number" | "boolean";

/** A shape with none of `scalars`, `choices`, `items` and `fields` takes anything. */
export interface Shape {
  comment?: string;
  scalars?: readonly Scalar[];
  /** The only values that a schema allows. */
  choices?: readonly (string | number | boolean)[];
  items?: Shape;
  fields?: Map<string, Shape>;
  /** What any other key of the map takes. Without it, there are no others. */
  rest?: Shape;
  /** A schema forbids other keys, whatever the chart's files suggest. */
  isSealed?: boolean;
}

export const takesAnything = ({ scalars, choices, items, fields }: Shape): boolean =>
  !(scalars || choices || items || fields);

export const openMap = (): Shape => ({ fields: new Map(), rest: {} });

function mergeFields(
  a: Shape["fields"],
  b: Shape["fields"],
  merge: (a: Shape, b: Shape) => Shape,
): Map<string, Shape> | undefined {
  if (!a || !b) return a ?? b;
  const fields = new Map(a);
  for (const [key, shape] of b) fields.set(key, a.has(key) ? merge(a.get(key) ?? {}, shape) : shape);
  return fields;
}

const joined = <T>(a: readonly T[] | undefined, b: readonly T[] | undefined): T[] | undefined =>
  (a || b) && [...new Set([...(a ?? []), ...(b ?? [])])];

/** What takes all that either of two shapes takes. One that says nothing adds nothing. */
export function either(a: Shape, b: Shape): Shape {
  const both = (x?: Shape, y?: Shape): Shape | undefined => (x && y ? either(x, y) : (x ?? y));
  return {
    comment: a.comment ?? b.comment,
    scalars: joined(a.scalars, b.scalars),
    choices: joined(a.choices, b.choices),
    items: both(a.items, b.items),
    fields: mergeFields(a.fields, b.fields, either),
    rest: both(a.rest, b.rest),
    isSealed: (a.isSealed || !a.fields) && (b.isSealed || !b.fields) && Boolean(a.isSealed || b.isSealed),
  };
}

/** A schema decides the types. Many cover only a part of the values, so the chart's files add the keys that it does not forbid. */
export function withSchema(schema: Shape, found: Shape): Shape {
  const comment = schema.comment ?? found.comment;
  if (takesAnything(schema)) return { ...found, comment };
  if (!schema.fields) return { ...schema, comment };
  const known = [...(found.fields ?? [])].filter(([key]) => !schema.isSealed || schema.fields?.has(key));
  const fields = mergeFields(schema.fields, new Map(known), withSchema);
  const saysNothing = schema.fields.size === 0 && !found.fields;
  const rest = schema.isSealed ? schema.rest : (schema.rest ?? (saysNothing ? {} : found.rest));
  return { ...schema, comment, fields, rest };
}
