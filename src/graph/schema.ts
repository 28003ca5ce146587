import * as z from "zod";
import { scalarText } from "../core/fields.ts";
import { isLabelKey, isLabelValue, LABEL_RULE } from "./labels.ts";

const labelKey = z.string().refine(isLabelKey, `this is not a label key\n${LABEL_RULE}`);
const labelValue = scalarText.refine(isLabelValue, `this is not a label value\n${LABEL_RULE}`);

export const labelsSchema = z.record(labelKey, labelValue).describe("Kubernetes labels, for `-l` and for `needs`.");

const namedNeeds = z.record(
  z.string(),
  z
    .strictObject({
      /** A run that leaves this need out goes on, with a warning. */
      optional: z.boolean().optional().describe("A run that leaves this need out goes on, with a warning."),
    })
    .nullable(),
);

const expression = z
  .strictObject({
    key: labelKey.describe("The label to look at."),
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]).describe("How to compare it."),
    values: z.array(labelValue).optional().describe("For `In` and `NotIn`."),
  })
  .refine(
    ({ operator, values = [] }) => values.length > 0 === operator.endsWith("In"),
    "the operator and the values do not fit\nIn and NotIn need values; Exists and DoesNotExist take none",
  );

export const needsSchema = z
  .strictObject({
    /** @example { "postgres@data": {}, "redis@data": { optional: true } } */
    releases: namedNeeds.optional().describe("Releases, by identity."),
    services: namedNeeds.optional().describe("Services, by name."),
    tasks: namedNeeds.optional().describe("Tasks, by name."),
    /** Every unit with these labels. A run may leave them out. */
    matchLabels: labelsSchema.optional().describe("Every unit with these labels. A run may leave them out."),
    matchLabelsExpressions: z.array(expression).optional().describe("Narrows `matchLabels`, or stands alone."),
  })
  .describe("What must be deployed first.");

export type NeedsConfig = z.output<typeof needsSchema>;
