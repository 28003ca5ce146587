import * as z from "zod";
import { type Data, type DataMap, originOf, setOrigins } from "../core/data.ts";
import { throwIfAny } from "../core/errors.ts";
import type { Path } from "../core/secret.ts";
import { validate } from "../core/validate.ts";
import type { DeclaredUnit } from "../graph/edges.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";
import { type Renderer, SpecReader } from "./reader.ts";
import { locate, type Spec } from "./spec.ts";

const declaration = z.object({ labels: labelsSchema.default({}), needs: needsSchema.default({}) });

/** A field with the Jinja in its values rendered, and its origins kept. */
function rendered(reader: SpecReader, path: Path, written: Data): Data {
  if (Array.isArray(written)) return written.map((item, index) => rendered(reader, [...path, index], item));
  if (written instanceof Map) {
    const copy: DataMap = new Map(
      [...written].map(([key, value]) => [key, rendered(reader, [...path, String(key)], value)]),
    );
    setOrigins(copy, (key) => originOf(written, key));
    return copy;
  }
  return written === null || path.at(-1) === "optional" ? written : (reader.text(path) ?? "");
}

/** A spec as the graph sees it. Its labels and needs are those that it has on the host of `renderer`. */
export function declareService(spec: Spec, renderer: Renderer): DeclaredUnit {
  const reader = new SpecReader(spec, renderer);
  const fields: DataMap = new Map(
    ["labels", "needs"].map((key) => [key, rendered(reader, [key], reader.written([key]) ?? new Map())]),
  );
  throwIfAny(reader.problems);
  return {
    kind: "service",
    id: spec.name,
    ...validate(declaration, fields, spec.at),
    locate: (path) => locate(spec, path),
  };
}
