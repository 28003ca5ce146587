import * as z from "zod/mini";
import { described, optional } from "../core/described.ts";
import { scalarText } from "../core/fields.ts";
import { isLabelKey, isLabelValue, LABEL_RULE } from "./labels.ts";

const labelKey = z.string().check(z.refine(isLabelKey, `this is not a label key\n${LABEL_RULE}`));
const labelValue = scalarText.check(z.refine(isLabelValue, `this is not a label value\n${LABEL_RULE}`));

export const labelsSchema = described(z.record(labelKey, labelValue), "Kubernetes labels, for `-l` and for `needs`.");

const namedNeeds = z.record(
  z.string(),
  z.nullable(
    z.strictObject({
      optional: optional(z.boolean(), "A run that leaves this need out goes on, with a warning."),
    }),
  ),
);

const expression = z
  .strictObject({
    key: described(labelKey, "The label to look at."),
    operator: described(z.enum(["In", "NotIn", "Exists", "DoesNotExist"]), "How to compare it."),
    values: optional(z.array(labelValue), "For `In` and `NotIn`."),
  })
  .check(
    z.refine(
      ({ operator, values = [] }) => values.length > 0 === operator.endsWith("In"),
      "the operator and the values do not fit\nIn and NotIn need values; Exists and DoesNotExist take none",
    ),
  );

export const needsSchema = described(
  z.strictObject({
    releases: optional(namedNeeds, "Releases, by identity."),
    services: optional(namedNeeds, "Services, by name."),
    tasks: optional(namedNeeds, "Tasks, by name."),
    matchLabels: optional(labelsSchema, "Every unit with these labels. A run may leave them out."),
    matchLabelsExpressions: optional(z.array(expression), "Narrows `matchLabels`, or stands alone."),
  }),
  "What must be deployed first.",
);

export type NeedsConfig = z.output<typeof needsSchema>;
