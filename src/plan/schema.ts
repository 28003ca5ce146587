import * as z from "zod/mini";
import { described, optional, withDefault } from "../core/described.ts";
import { markableText, scalarText } from "../core/fields.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";
import {
  chartSchema,
  namespaceSchema,
  releaseSchema,
  repositoryFieldsSchema,
  repositorySchema,
  setValueSchema,
} from "../releases/build/schema.ts";
import { OWN_KEYS } from "../specs/build/fields.ts";
import { servicesSchema } from "../specs/build/schema.ts";

const taskName = z
  .string()
  .check(z.regex(/^\w[\w.-]*$/, 'this cannot name a task\nuse letters, digits, "-", "_" and "."'));
const variableName = z
  .string()
  .check(z.regex(/^[a-z_]\w*$/i, 'this cannot name a variable\nuse letters, digits and "_"'));

const oneOrMore = z.union([z.string(), z.readonly(z.array(z.string()))]);

export const taskSchema = z.strictObject({
  run: optional(
    z.string().check(z.minLength(1)),
    "A shell command. It is shown in previews, so pass secrets in `environment`.",
  ),
  playbook: optional(
    z.string().check(z.minLength(1)),
    "An Ansible playbook, in place of `run`. It runs on the inventory of `services`, or else of ansible.cfg.",
  ),
  tags: optional(oneOrMore, "For a playbook, only the tasks with these tags."),
  skipTags: optional(oneOrMore, "For a playbook, not the tasks with these tags."),
  limit: optional(oneOrMore, "For a playbook, only the hosts that match this pattern."),
  vars: optional(z.record(variableName, z.unknown()), "For a playbook, variables over all others, as with `-e`."),
  dir: optional(z.string(), "Where it runs. Default: the project root; on a host, the user's home."),
  environment: withDefault(z.record(variableName, markableText), {}, "Variables to set."),
  triggers: withDefault(z.array(markableText), [], "The task runs again when one of these changes."),
  host: optional(z.string(), "A host of the inventory, to run it there over ssh."),
  labels: z._default(labelsSchema, {}),
  needs: z._default(needsSchema, {}),
});

export const helmfileSchema = z.strictObject({
  file: optional(z.string(), "A state file or a folder of them. Default: where helmfile looks."),
  /** @default "default" */
  environment: z.prefault(described(scalarText, "The environment, as for `helmfile -e`."), "default"),
  stateValues: optional(z.record(z.string(), setValueSchema), "Values over the environment's."),
  stateValuesFiles: withDefault(z.array(z.string()), [], "Files of such values, as for `--state-values-file`."),
  failFast: withDefault(z.boolean(), true, "End a release's wait when pods keep crashing or cannot get their image."),
});

const common = {
  project: optional(z.string(), "Without a Pulumi.yaml, the Pulumi project that the state is kept under."),
  repositories: optional(z.record(z.string(), repositorySchema), "Chart repositories and registries, by alias."),
  releases: optional(z.record(z.string(), releaseSchema), "Helm releases, by `name[@namespace[@context]]`."),
};

export const stackSchema = z
  .strictObject({
    ...common,
    manifest: optional(
      z
        .string()
        .check(
          z.regex(/^(\.\/)?[^/]+$/, "the manifest must lie in the project root\nits paths are relative to its folder"),
        ),
      "A nelmwave manifest in the project root, whose releases join this stack as they are.",
    ),
    helmfile: optional(helmfileSchema, "A helmfile project, whose releases join this stack as they are."),
    defaults: optional(releaseSchema, "Every release starts from these fields, and its own override them."),
    services: optional(servicesSchema, "systemd services on the hosts of an Ansible inventory."),
    tasks: optional(z.record(taskName, taskSchema), "Commands and playbooks that take part in the graph, by name."),
  })
  .register(z.globalRegistry, OWN_KEYS);

/** nelmwave's manifest: each block named after a type holds that type's defaults. */
export const manifestSchema = z
  .strictObject({
    ...common,
    Release: optional(releaseSchema, "The defaults of every release."),
    Namespace: optional(namespaceSchema, "The defaults of every release's `namespace`."),
    Chart: optional(chartSchema, "The defaults of every release's `chart`."),
    Repository: optional(repositoryFieldsSchema, "The defaults of every repository."),
  })
  .register(z.globalRegistry, OWN_KEYS);
