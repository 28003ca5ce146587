import * as z from "zod";
import { duration, markableText, scalarText } from "../core/fields.ts";
import type { Secret } from "../core/secret.ts";
import { isLabelKey, LABEL_RULE } from "../graph/labels.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";

/** JSON, any part of which may be wrapped in `secret()`. */
export type SetValue =
  | null
  | boolean
  | number
  | string
  | Secret<SetValue>
  | readonly SetValue[]
  | { readonly [key: string]: SetValue | undefined };

const annotations = z.record(z.string().refine(isLabelKey, `this is not an annotation key\n${LABEL_RULE}`), scalarText);

export const chartSchema = z.strictObject({
  /** @example "./charts/api", "bitnami/postgresql", "oci://registry.example.com/charts/api" */
  name: z.string().optional().describe("`alias/chart`, `oci://…`, `oci+http://…`, or a path from the project root."),
  /** @example "15.x" */
  version: scalarText.optional().describe("A version or a range. Default: the newest."),
});

export const namespaceSchema = z.strictObject({
  /** @default true */
  create: z.boolean().default(true).describe("Create the namespace when it is missing."),
  /** Removes the namespace, and all in it, after `down`. @default false */
  delete: z.boolean().default(false).describe("Remove the namespace, and all in it, after `down`."),
  labels: labelsSchema.default({}).describe("Merged into the namespace's labels before the release is applied."),
  annotations: annotations.default({}).describe("Merged into its annotations."),
});

const source = z.union([
  z.string(),
  z.strictObject({
    src: z.string().describe("A path, or a `file`, `env`, `http(s)`, `s3`, `git` or `vault` URL."),
    name: z.string().optional().describe("Its name in the plan and for `ds`. Default: `NN-<basename>`."),
    optional: z.boolean().optional().describe("Skip it when it does not exist."),
  }),
]);

const driverURL = markableText.refine(
  ({ text }) =>
    /^(kubernetes:\/\/(secret|configmap)s?\/?$|(psql|postgres|postgresql):\/\/)/i.test(text) && URL.canParse(text),
  "this is not a storage driver\nuse kubernetes://secrets, kubernetes://configmaps or postgres://user@host/database",
);

export const releaseSchema = z.strictObject({
  chart: chartSchema.optional().describe("The chart to install."),
  /** For `-l` and `needs`; also put on Helm's record of the release. */
  labels: labelsSchema.default({}).describe("For `-l` and `needs`; also put on Helm's record of the release."),
  annotations: annotations.default({}).describe("Free text, kept with each revision."),
  /** What must be deployed first. */
  needs: needsSchema.default({}),
  /** Files that later sources can read with `ds` and `include`. */
  stores: z.array(source).default([]).describe("Files that later sources can read with `ds` and `include`."),
  /** Values files, merged in order. `.tpl` is rendered and `.sops` decrypted. */
  values: z.array(source).default([]).describe("Values files, merged in order. `.tpl` is rendered, `.sops` decrypted."),
  /** @example { replicaCount: 3, "image.tag": "1.4.2" } */
  sets: z
    .record(z.string(), z.unknown() as z.ZodType<SetValue, SetValue>)
    .default({})
    .describe("Dotted paths as in `helm --set`, over the values. Types are kept."),
  /** The namespace's settings. Its name is part of the release's key: `api@app`. */
  namespace: namespaceSchema.prefault({}).describe("The namespace's settings. Its name is in the release's key."),
  /** How long to wait for readiness. @default "24h" */
  timeout: duration.optional().describe("How long to wait for readiness, such as `5m`. Default: 24 hours."),
  /** @default false */
  autoRollback: z.boolean().default(false).describe("Go back to the last good revision on failure."),
  /** Takes over objects that another release owns. @default false */
  forceAdoption: z.boolean().default(false).describe("Take over objects that another release owns."),
  /** @default true */
  removeManualChanges: z.boolean().default(true).describe("Drop fields that were added by hand."),
  /** @default true */
  installCRDs: z.boolean().default(true).describe("Install the chart's `crds/`."),
  /** @default "Foreground" */
  deletePropagation: z
    .enum(["Foreground", "Background", "Orphan"])
    .default("Foreground")
    .describe("What happens to the dependents of a deleted object."),
  /** @default 10 */
  historyLimit: z.int().min(0).default(10).describe("How many revisions to keep."),
  /** Where Helm keeps the revisions. @default "kubernetes://secrets" */
  driverURL: driverURL
    .prefault("kubernetes://secrets")
    .describe("Where Helm keeps revisions: `kubernetes://secrets`, `kubernetes://configmaps` or `postgres://…`."),
  /** Refuses to remove the release, even for bare `pulumi up`. @default false */
  protect: z.boolean().default(false).describe("Refuse to remove the release, even for bare `pulumi up`."),
  /** Allows changing a release that something else deployed. @default false */
  adopt: z.boolean().default(false).describe("Allow changing a release that something else deployed."),
  /** `kubernetes` makes each object a Pulumi resource, and keeps no Helm history. @default "helm" */
  engine: z
    .enum(["helm", "kubernetes"])
    .default("helm")
    .describe("`kubernetes` makes each object a Pulumi resource, and keeps no Helm history."),
});

const repositoryURL = z
  .string()
  .refine(
    (url) => /^(https?|oci|oci\+http):\/\/[^/]/i.test(url) && URL.canParse(url),
    "this is not a repository's address\nstart it with https://, http://, oci:// or oci+http://",
  );

export const repositoryFieldsSchema = z.strictObject({
  url: repositoryURL
    .optional()
    .describe("`https://` or `http://` for a classic repository; `oci://` or `oci+http://`."),
  username: scalarText.optional().describe("For basic authentication."),
  password: markableText.optional().describe("Always treated as a secret."),
  insecureSkipTLSVerify: z.boolean().optional().describe("Do not check the server's certificate."),
  passCredentials: z.boolean().optional().describe("Also send the credentials to other hosts that the index names."),
  caFile: z.string().optional().describe("The certificates to trust."),
  certFile: z.string().optional().describe("A client certificate."),
  keyFile: z.string().optional().describe("The client certificate's key."),
  skipUpdate: z.boolean().optional().describe("Do not refresh a chart's dependencies before pulling them."),
  requestTimeout: duration.optional().describe("The limit for one request, such as `30s`."),
  provenanceStrategy: z
    .enum(["never", "if-possible", "always", "later"])
    .optional()
    .describe("When to check a chart's signature. Default: `never`."),
  provenanceKeyring: z.string().optional().describe("The public keys to check it with."),
});

export const repositorySchema = z.union([repositoryURL, repositoryFieldsSchema]);

/** A release, as a stack writes it. */
export type ReleaseConfig = z.input<typeof releaseSchema>;
/** A chart repository or OCI registry: its URL, or its settings. */
export type RepositoryConfig = z.input<typeof repositorySchema>;
export type ReleaseSettings = z.output<typeof releaseSchema>;
