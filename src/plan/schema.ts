import * as z from "zod";
import { markableText } from "../core/fields.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";
import {
  chartSchema,
  namespaceSchema,
  releaseSchema,
  repositoryFieldsSchema,
  repositorySchema,
} from "../releases/schema.ts";
import { type ServicesConfig, servicesSchema } from "../specs/schema.ts";

const taskName = z.string().regex(/^\w[\w.-]*$/, 'this cannot name a task\nuse letters, digits, "-", "_" and "."');
const variableName = z.string().regex(/^[a-z_]\w*$/i, 'this cannot name a variable\nuse letters, digits and "_"');

export const taskSchema = z.strictObject({
  /** A shell command. Pass secrets in `environment`, since a command is shown in previews. */
  run: z.string().min(1).describe("A shell command. It is shown in previews, so pass secrets in `environment`."),
  /** @default the project root; on a host, the user's home */
  dir: z.string().optional().describe("Where it runs. Default: the project root; on a host, the user's home."),
  environment: z.record(variableName, markableText).default({}).describe("Variables to set."),
  /** The task runs again when one of these, its command or a unit that it needs changes. */
  triggers: z.array(markableText).default([]).describe("The task runs again when one of these changes."),
  /** A host of the inventory, to run it there over ssh. */
  host: z.string().optional().describe("A host of the inventory, to run it there over ssh."),
  labels: labelsSchema.default({}),
  needs: needsSchema.default({}),
});

const common = {
  project: z.string().optional().describe("Without a Pulumi.yaml, the Pulumi project that the state is kept under."),
  /** Chart repositories and OCI registries, by alias. */
  repositories: z
    .record(z.string(), repositorySchema)
    .optional()
    .describe("Chart repositories and registries, by alias."),
  /** Helm releases, by identity: `name[@namespace[@context]]`. */
  releases: z.record(z.string(), releaseSchema).optional().describe("Helm releases, by `name[@namespace[@context]]`."),
};

/** Keys under `x-` are the user's own: a home for YAML anchors. */
const OWN_KEYS = { patternProperties: { "^x-": {} } };

export const stackSchema = z
  .strictObject({
    ...common,
    /** A nelmwave manifest in the project root, whose releases join this stack as they are. */
    manifest: z
      .string()
      .regex(/^(\.\/)?[^/]+$/, "the manifest must lie in the project root\nits paths are relative to its folder")
      .optional()
      .describe("A nelmwave manifest in the project root, whose releases join this stack as they are."),
    /** Beneath every release. Maps merge deeply; a list is replaced. */
    defaults: releaseSchema.optional().describe("Beneath every release. Maps merge deeply; a list is replaced."),
    /** systemd services on the hosts of an Ansible inventory. */
    services: servicesSchema.optional().describe("systemd services on the hosts of an Ansible inventory."),
    /** Commands that take part in the graph, such as a migration. */
    tasks: z.record(taskName, taskSchema).optional().describe("Commands that take part in the graph, by name."),
  })
  .meta(OWN_KEYS);

/** nelmwave's manifest: each block named after a type holds that type's defaults. */
export const manifestSchema = z
  .strictObject({
    ...common,
    Release: releaseSchema.optional().describe("Beneath every release."),
    Namespace: namespaceSchema.optional().describe("Beneath every release's `namespace`."),
    Chart: chartSchema.optional().describe("Beneath every release's `chart`."),
    Repository: repositoryFieldsSchema.optional().describe("Beneath every repository."),
  })
  .meta(OWN_KEYS);

/** A command that is a node of the graph. */
export type TaskConfig = z.input<typeof taskSchema>;

/** Everything that one environment runs. */
export interface StackConfig extends Omit<z.input<typeof stackSchema>, "services"> {
  /** systemd services on the hosts of an Ansible inventory. */
  services?: ServicesConfig;
}
