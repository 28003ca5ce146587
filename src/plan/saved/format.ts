import * as z from "zod/mini";

export const PLAN_FORMAT = 1;
export const PLANFILE = "planfile.yml";
export const SEALED_FILE = "secrets.age";
export const DEFAULT_PLAN_FOLDER = ".specwave/plan";

/** All that a plan folder may hold. */
export const PLAN_ENTRIES: readonly string[] = [
  PLANFILE,
  SEALED_FILE,
  "values",
  "stores",
  "services",
  "charts",
  "artifacts",
];

export const planfileSchema = z.strictObject({
  format: z.literal(PLAN_FORMAT),
  /** The stack file or manifest. */
  file: z.string(),
  /** The SHA-256 of each file that the build read. */
  sources: z.record(z.string(), z.string()),
  sealedWith: z.optional(z.enum(["recipient", "passphrase", "user-key"])),
  /** The `Plan`, with a reference in place of each text and document. */
  plan: z.looseObject({
    stack: z.string(),
    units: z.array(z.looseObject({ kind: z.string(), id: z.string(), labels: z.record(z.string(), z.string()) })),
  }),
});
export type Planfile = z.output<typeof planfileSchema>;

/** What the sealed file holds. The digest ties it to one planfile, so neither can be swapped or edited. */
export interface SealedContent {
  readonly planfile: string;
  readonly secrets: readonly unknown[];
}
