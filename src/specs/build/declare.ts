import * as z from "zod/mini";
import { type Data, type DataMap, originOf, setOrigins, toPlain } from "../../core/data.ts";
import { throwIfAny } from "../../core/errors.ts";
import { surelyFits } from "../../core/schema-fit.ts";
import type { Path } from "../../core/secret.ts";
import { validate } from "../../core/validate.ts";
import type { DeclaredUnit } from "../../graph/edges.ts";
import { isLabelKey, isLabelValue } from "../../graph/labels.ts";
import { labelsSchema, type NeedsConfig, needsSchema } from "../../graph/schema.ts";
import { type Renderer, SpecReader } from "./reader.ts";
import { fieldAt, locate, type Spec } from "./spec.ts";

const declaration = z.object({ labels: z._default(labelsSchema, {}), needs: z._default(needsSchema, {}) });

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

/** The labels, if they are valid texts as they stand. */
function tryPlainLabels(written: Data = new Map()): Record<string, string> | undefined {
  if (!(written instanceof Map)) return undefined;
  const labels: Record<string, string> = {};
  let arePlain = true;
  written.forEach((value, key) => {
    if (typeof key === "string" && isLabelKey(key) && typeof value === "string" && isLabelValue(value))
      labels[key] = value;
    else arePlain = false;
  });
  return arePlain ? labels : undefined;
}

/** The needs, if they are valid and only name units: their keys are not rendered, and zod would change nothing. */
function tryPlainNeeds(written: Data | undefined): NeedsConfig | undefined {
  if (written === undefined) return {};
  if (!(written instanceof Map) || written.has("matchLabels") || written.has("matchLabelsExpressions"))
    return undefined;
  return surelyFits(needsSchema, written) ? (toPlain(written) as NeedsConfig) : undefined;
}

/** A spec as the graph sees it. Its labels and needs are those that it has on the host of the renderer. */
export function declareService(spec: Spec, rendererOf: () => Renderer): DeclaredUnit {
  const { labels, needs } = fieldsOf(spec, rendererOf);
  return { kind: "service", id: spec.name, labels, needs, locate: (path) => locate(spec, path) };
}

function fieldsOf(spec: Spec, rendererOf: () => Renderer): z.output<typeof declaration> {
  const labels = tryPlainLabels(fieldAt(spec.data, ["labels"]));
  const needs = tryPlainNeeds(spec.data.get("needs"));
  if (labels && needs) return { labels, needs };
  const reader = new SpecReader(spec, rendererOf());
  const fields: DataMap = new Map(
    ["labels", "needs"].map((key) => [key, rendered(reader, [key], reader.written([key]) ?? new Map())]),
  );
  throwIfAny(reader.problems);
  return validate(declaration, fields, spec.at);
}
