import * as z from "zod/mini";

/** The plain schemas that a value here may be held against: without `optional`, defaults and transforms, unions opened. */
export function alternatives(schema: z.core.$ZodType): z.core.$ZodTypes[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "union") return def.options.flatMap(alternatives);
  if (def.type === "lazy") return alternatives(def.getter());
  if (def.type === "pipe") return alternatives(def.in._zod.def.type === "transform" ? def.out : def.in);
  if ("innerType" in def) return alternatives(def.innerType);
  return [schema as z.core.$ZodTypes];
}

/** The field names of the objects among `schemas`. */
export function fieldsOf(schemas: readonly z.core.$ZodType[]): string[] {
  return schemas
    .flatMap(alternatives)
    .flatMap((each) => (each instanceof z.ZodMiniObject ? Object.keys(each.shape) : []));
}

/** The schemas of one field, entry or item. */
export function childrenOf(schemas: readonly z.core.$ZodType[], step: PropertyKey): z.core.$ZodType[] {
  return schemas.flatMap(alternatives).flatMap(({ _zod: { def } }) => {
    if (def.type === "object") return Object.hasOwn(def.shape, step) ? (def.shape[String(step)] ?? []) : [];
    if (def.type === "record") return def.valueType;
    return def.type === "array" ? def.element : [];
  });
}
