import * as z from "zod";
import { OWN_KEYS, type OwnKeys, paths } from "./fields.ts";
import { type ServiceDefaults, type ServiceSpec, serviceSchema } from "./service-schema.ts";

export { type ServiceDefaults, type ServiceSpec, serviceSchema, specFileSchema } from "./service-schema.ts";

const ANSIBLE_RELEASES = ["2.16", "2.20"] as const;
const UNSAFE_LOOKUPS = ["pipe", "lines", "password"] as const;

/** A filter, test or lookup of your own. It gets and returns plain JavaScript values. */
export type Plugin = (...args: never[]) => unknown;

const plugins = z.union([
  z.string(),
  z.record(
    z.string(),
    z.custom<Plugin>((value) => typeof value === "function", { params: { expected: "a function" } }),
  ),
]);

const varsFile = z.union([
  z.string(),
  z.strictObject({
    /** The file, relative to the project root. */
    src: z.string().describe("The file, relative to the project root."),
    /** Renders the file's whole text before parsing it, as the `merge_yaml` plugin does. @default false */
    template: z.boolean().optional().describe("Renders the file's whole text before parsing it. Default: false."),
    /** Under `template`, an expression that reads one of these variables is left as written. @example ["vault_*"] */
    keep_raw: z
      .array(z.string())
      .readonly()
      .optional()
      .describe("Under template, an expression that reads a variable matching one of these globs is left as written."),
  }),
]);

const specSource = z.union([z.string(), serviceSchema]);

/** A stack's `services` block. Paths are relative to the project root. */
export const servicesSchema = z
  .strictObject({
    /** An inventory file, a folder or a list of them, as `ansible -i` takes. @default that of ansible.cfg */
    inventory: paths
      .optional()
      .describe("An inventory file, a folder or a list of them, as ansible -i takes. Default: that of ansible.cfg."),
    /** Globs of spec files, and specs written in place. @example ["specs/*.yml", uploader] */
    specs: z
      .union([z.array(specSource).readonly(), z.string()])
      .optional()
      .describe("Globs of spec files, and specs written in place."),
    /** Variable files, deep-merged in order. They outrank the inventory's variables. */
    vars: z
      .union([z.array(varsFile).readonly(), z.string()])
      .optional()
      .describe("Variable files, deep-merged in order. They outrank the inventory's variables."),
    /** Fields beneath every spec and its fragments. */
    defaults: serviceSchema.optional().describe("Fields beneath every spec and its fragments."),
    /** Your own templates, in place of the built-in ones. */
    templates: z
      .strictObject({
        /** For `/etc/<service>/environment`. */
        environment: z.string().optional().describe("For /etc/<service>/environment."),
        /** For `/etc/<service>/secrets`. */
        secrets: z.string().optional().describe("For /etc/<service>/secrets."),
        /** For `/etc/systemd/system/<service>.service`. */
        unit: z.string().optional().describe("For /etc/systemd/system/<service>.service."),
      })
      .optional()
      .describe("Your own templates, in place of the built-in ones."),
    /** The ansible-core release whose behaviour to reproduce. @default "2.20" */
    ansible: z
      .enum(ANSIBLE_RELEASES)
      .optional()
      .describe('The ansible-core release whose behaviour to reproduce. Default: "2.20".'),
    /** How to reach the hosts whose inventory variables do not say. */
    ssh: z
      .strictObject({
        /** The user to log in as. @default that of ansible.cfg, else of ssh's config */
        user: z
          .string()
          .optional()
          .describe("The user to log in as. Default: that of ansible.cfg, else of ssh's config."),
        /** Whether to become root through sudo. @default that of ansible.cfg, else false */
        become: z
          .boolean()
          .optional()
          .describe("Whether to become root through sudo. Default: that of ansible.cfg, else false."),
      })
      .optional()
      .describe("How to reach the hosts whose inventory variables do not say."),
    /** Your own Jinja filters: functions by name, or the path of a module that exports them. */
    filters: plugins
      .optional()
      .describe("Your own Jinja filters: functions by name, or the path of a module that exports them."),
    /** Your own Jinja tests, in the same forms as `filters`. */
    tests: plugins.optional().describe("Your own Jinja tests, in the same forms as filters."),
    /** Your own lookups, in the same forms as `filters`. */
    lookups: plugins.optional().describe("Your own lookups, in the same forms as filters."),
    /** Lookups that run a command or write a file. They are refused unless listed, since checks run on pull requests. */
    allow_lookups: z
      .array(z.enum(UNSAFE_LOOKUPS))
      .readonly()
      .optional()
      .describe("Lookups that run a command or write a file. They are refused unless listed."),
  })
  .meta(OWN_KEYS);

/** A stack's services. Paths are relative to the project root. */
export interface ServicesConfig extends Omit<z.input<typeof servicesSchema>, "specs" | "defaults">, OwnKeys {
  /** Globs of spec files, and specs written in place. @example ["specs/*.yml", uploader] */
  readonly specs?: string | readonly (string | ServiceSpec)[];
  /** Fields beneath every spec and its fragments. */
  readonly defaults?: Omit<ServiceDefaults, "name">;
}
