import * as z from "zod/mini";
import { described, optional, withDefault } from "../../core/described.ts";
import { duration, markableText, scalarText } from "../../core/fields.ts";
import { tryParseFieldPath } from "../../core/json-path.ts";
import { isLabelKey, LABEL_RULE } from "../../graph/labels.ts";
import { labelsSchema, needsSchema } from "../../graph/schema.ts";
import type { SetValue } from "../../model/fields.ts";

export const setValueSchema = z.unknown() as z.ZodMiniType<SetValue, SetValue>;

const annotations = z.record(
  z.string().check(z.refine(isLabelKey, `this is not an annotation key\n${LABEL_RULE}`)),
  scalarText,
);

export const chartSchema = z.strictObject({
  name: optional(
    z.string(),
    "`alias/chart`, `oci://…`, `oci+http://…`, `git+https://…//path#ref`, or a path from the project root.",
  ),
  version: optional(scalarText, "A version or a range. Default: the newest."),
});

export const namespaceSchema = z.strictObject({
  create: withDefault(z.boolean(), true, "Create the namespace when it is missing."),
  delete: withDefault(z.boolean(), false, "Remove the namespace, and all in it, after `down`."),
  labels: withDefault(labelsSchema, {}, "Merged into the namespace's labels before the release is applied."),
  annotations: withDefault(annotations, {}, "Merged into its annotations."),
});

const source = z.union([
  z.string(),
  z.strictObject({
    src: described(z.string(), "A path, or a `file`, `env`, `http(s)`, `s3`, `git` or `vault` URL."),
    name: optional(z.string(), "Its name in the plan and for `ds`. Default: `NN-<basename>`."),
    optional: optional(z.boolean(), "Skip it when it does not exist."),
  }),
]);

const inlineValues = z.strictObject({
  values: described(z.record(z.string(), setValueSchema), "Values written in place, merged as a file's are."),
});

const driverURL = markableText.check(
  z.refine(
    ({ text }) =>
      /^(kubernetes:\/\/(secret|configmap)s?\/?$|(psql|postgres|postgresql):\/\/)/i.test(text) && URL.canParse(text),
    "this is not a storage driver\nuse kubernetes://secrets, kubernetes://configmaps or postgres://user@host/database",
  ),
);

const isFieldPath = (path: string): boolean =>
  /\w/.test(path) && !path.includes("[?") && tryParseFieldPath(path) !== undefined;

const ignoredField = z.strictObject({
  kind: described(z.string(), "The object's kind, such as `Deployment`."),
  name: optional(z.string(), "The object's name. Default: every object of that kind in the release."),
  path: described(
    z
      .string()
      .check(
        z.refine(isFieldPath, "this is not a field's path\nwrite it as spec.replicas or webhooks[*].clientConfig"),
      ),
    "The field, as `spec.replicas`, `webhooks[*].clientConfig` or `/spec/replicas`.",
  ),
});

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text));
  } catch {
    return false;
  }
}

const pattern = (what: string): z.ZodMiniOptional<z.ZodMiniString<string>> =>
  optional(
    z.string().check(z.refine(isPattern, "this is not a regular expression")),
    `${what}, or a regular expression for it.`,
  );

const patch = z.strictObject({
  target: optional(
    z.strictObject({
      kind: pattern("The kind"),
      name: pattern("The name"),
      namespace: pattern("The namespace"),
      group: pattern("The API group"),
      version: pattern("The API version"),
    }),
    "The objects to change. Default: the `kind` and `metadata.name` in the patch.",
  ),
  patch: described(
    z.union([z.record(z.string(), setValueSchema), z.array(z.record(z.string(), setValueSchema))]),
    "A map is a strategic merge patch, and a list a JSON patch.",
  ),
  optional: optional(z.boolean(), "It need not match any object."),
});

const commandWord = z.string().check(z.minLength(1));

export const releaseSchema = z.strictObject({
  enabled: withDefault(z.boolean(), true, "With `false` it is not in the stack, so a deployed one is a removal."),
  chart: optional(chartSchema, "The chart to install."),
  labels: withDefault(labelsSchema, {}, "For `-l` and `needs`; also put on Helm's record of the release."),
  annotations: withDefault(annotations, {}, "Free text, kept with each revision."),
  /** What must be deployed first. */
  needs: z._default(needsSchema, {}),
  stores: withDefault(z.array(source), [], "Files that later sources can read with `ds` and `include`."),
  values: withDefault(
    z.array(z.union([source, inlineValues])),
    [],
    "Values files and `{ values: … }`, merged in order. `.tpl` is rendered, `.sops` decrypted.",
  ),
  sets: withDefault(
    z.record(z.string(), setValueSchema),
    {},
    "Dotted paths as in `helm --set`, over the values. Types are kept.",
  ),
  namespace: described(z.prefault(namespaceSchema, {}), "The namespace's settings. Its name is in the release's key."),
  patches: withDefault(z.array(patch), [], "Changes to what the chart renders, in order."),
  postRenderer: optional(
    z.union([commandWord, z.array(scalarText).check(z.minLength(1))]),
    "A program, or a list with its arguments, that reads the rendered objects and prints those to deploy.",
  ),
  wait: withDefault(z.boolean(), true, "Wait until the objects are ready. Hooks are always waited for."),
  waitForJobs: withDefault(z.boolean(), true, "Wait also until the Jobs are complete."),
  failFast: withDefault(z.boolean(), true, "End the wait when pods keep crashing or cannot get their image."),
  timeout: optional(duration, "How long to wait, such as `5m`. Default: until 10 minutes pass without progress."),
  werfAnnotations: withDefault(z.boolean(), true, "Honour nelm's `werf.io/*` annotations."),
  autoRollback: withDefault(z.boolean(), false, "Go back to the last good revision on failure."),
  forceAdoption: withDefault(z.boolean(), false, "Take over objects that another release owns."),
  removeManualChanges: withDefault(z.boolean(), true, "Drop fields that were added by hand."),
  ignoreDrift: withDefault(z.array(ignoredField), [], "Fields that others may change: neither shown nor put back."),
  recreate: withDefault(z.boolean(), false, "Delete and make again an object whose immutable fields change."),
  installCRDs: withDefault(z.boolean(), true, "Install the chart's `crds/`."),
  deletePropagation: withDefault(
    z.enum(["Foreground", "Background", "Orphan"]),
    "Foreground",
    "What happens to the dependents of a deleted object.",
  ),
  historyLimit: withDefault(z.int().check(z.minimum(0)), 10, "How many revisions to keep."),
  driverURL: described(
    z.prefault(driverURL, "kubernetes://secrets"),
    "Where Helm keeps revisions: `kubernetes://secrets`, `kubernetes://configmaps` or `postgres://…`.",
  ),
  protect: withDefault(z.boolean(), false, "Refuse to remove the release, even for bare `pulumi up`."),
  adopt: withDefault(z.boolean(), false, "Allow changing a release that something else deployed."),
  engine: withDefault(
    z.enum(["helm", "kubernetes"]),
    "helm",
    "`kubernetes` makes each object a Pulumi resource, and keeps no Helm history.",
  ),
});

const repositoryURL = z
  .string()
  .check(
    z.refine(
      (url) => /^(https?|oci|oci\+http):\/\/[^/]/i.test(url) && URL.canParse(url),
      "this is not a repository's address\nstart it with https://, http://, oci:// or oci+http://",
    ),
  );

export const repositoryFieldsSchema = z.strictObject({
  url: optional(repositoryURL, "`https://` or `http://` for a classic repository; `oci://` or `oci+http://`."),
  username: optional(scalarText, "For basic authentication."),
  password: optional(markableText, "Always treated as a secret."),
  insecureSkipTLSVerify: optional(z.boolean(), "Do not check the server's certificate."),
  passCredentials: optional(z.boolean(), "Also send the credentials to other hosts that the index names."),
  caFile: optional(z.string(), "The certificates to trust."),
  certFile: optional(z.string(), "A client certificate."),
  keyFile: optional(z.string(), "The client certificate's key."),
  skipUpdate: optional(z.boolean(), "Do not refresh a chart's dependencies before pulling them."),
  requestTimeout: optional(duration, "The limit for one request, such as `30s`."),
  provenanceStrategy: optional(
    z.enum(["never", "if-possible", "always", "later"]),
    "When to check a chart's signature. Default: `never`.",
  ),
  provenanceKeyring: optional(z.string(), "The public keys to check it with."),
});

export const repositorySchema = z.union([repositoryURL, repositoryFieldsSchema]);

export type ReleaseSettings = z.output<typeof releaseSchema>;
