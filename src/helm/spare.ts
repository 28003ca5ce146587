// Helm puts back every field that a chart sets. To spare one, such as an autoscaler's replicas, its writes pass through
// us and lose that field on the way. Helm's record of the revision stays what the chart rendered.
import type { Json } from "../core/secret.ts";
import { type FieldPath, fieldAt, replaceField } from "../kube/fields.ts";
import type { KubeObject } from "../kube/manifest.ts";

/** The fields of a live object that a revision must leave as they are. */
export interface SparedFields {
  readonly live: KubeObject;
  readonly fields: readonly FieldPath[];
}

/** An apply leaves alone what it does not name. Any other patch may replace a whole list, so it gets the live values. */
export function sparing(patch: Json, { live, fields }: SparedFields, isApply: boolean): Json {
  return fields.reduce((body, path) => replaceField(body, path, isApply ? undefined : fieldAt(live, path)), patch);
}
