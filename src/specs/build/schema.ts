import * as z from "zod/mini";
import { described, optional } from "../../core/described.ts";
import type { Plugin } from "../../model/fields.ts";
import { OWN_KEYS, paths } from "./fields.ts";
import { hostsSchema } from "./inline-hosts.ts";
import { serviceSchema } from "./service-schema.ts";

export { serviceSchema, specFileSchema } from "./service-schema.ts";

const ANSIBLE_RELEASES = ["2.16", "2.20"] as const;
const UNSAFE_LOOKUPS = ["pipe", "lines", "password"] as const;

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
    src: described(z.string(), "The file, relative to the project root."),
    /** Renders the file's whole text before parsing it, as the `merge_yaml` plugin does. @default false */
    template: optional(z.boolean(), "Renders the file's whole text before parsing it. Default: false."),
    /** Under `template`, an expression that reads one of these variables is left as written. @example ["vault_*"] */
    keep_raw: optional(
      z.readonly(z.array(z.string())),
      "Under template, an expression that reads a variable matching one of these globs is left as written.",
    ),
    /** `defaults` puts the file beneath the inventory, as a role's defaults are. */
    precedence: optional(
      z.literal("defaults"),
      "defaults puts the file beneath the inventory, as a role's defaults are.",
    ),
  }),
  z.strictObject({
    values: described(z.record(z.string(), z.unknown()), "Variables written in place, merged as a file's are."),
  }),
]);

const specSource = z.union([z.string(), serviceSchema]);

/** A stack's `services` block. Paths are relative to the project root. */
export const servicesSchema = z
  .strictObject({
    /** An inventory file, a folder or a list of them, as `ansible -i` takes. @default that of ansible.cfg */
    inventory: optional(
      paths,
      "An inventory file, a folder or a list of them, as ansible -i takes. Default: that of ansible.cfg.",
    ),
    hosts: optional(hostsSchema, "Hosts by name, instead of an inventory or beside one. `group` defaults to them all."),
    /** Globs of spec files, and specs written in place. @example ["specs/*.yml", uploader] */
    specs: optional(
      z.union([z.readonly(z.array(specSource)), z.string()]),
      "Globs of spec files, and specs written in place.",
    ),
    /** Variable files, deep-merged in order. They outrank the inventory's variables. */
    vars: optional(
      z.union([z.readonly(z.array(varsFile)), z.string()]),
      "Variable files and `{ values: … }`, deep-merged in order. They outrank the inventory's variables.",
    ),
    /** Every spec starts from these fields. Its fragments and its own override them. */
    defaults: optional(serviceSchema, "Every spec starts from these fields. Its fragments and its own override them."),
    /** Your own templates, in place of the built-in ones. */
    templates: optional(
      z.strictObject({
        /** For `/etc/<service>/environment`. */
        environment: optional(z.string(), "For /etc/<service>/environment."),
        /** For `/etc/<service>/secrets`. */
        secrets: optional(z.string(), "For /etc/<service>/secrets."),
        /** For `/etc/systemd/system/<service>.service`. */
        unit: optional(z.string(), "For /etc/systemd/system/<service>.service."),
      }),
      "Your own templates, in place of the built-in ones.",
    ),
    /** The ansible-core release whose behaviour to reproduce. @default "2.20" */
    ansible: optional(
      z.enum(ANSIBLE_RELEASES),
      'The ansible-core release whose behaviour to reproduce. Default: "2.20".',
    ),
    /** How to reach the hosts whose inventory variables do not say. */
    ssh: optional(
      z.strictObject({
        /** The user to log in as. @default that of ansible.cfg, else of ssh's config */
        user: optional(z.string(), "The user to log in as. Default: that of ansible.cfg, else of ssh's config."),
        /** Whether to become root through sudo. @default that of ansible.cfg, else false */
        become: optional(z.boolean(), "Whether to become root through sudo. Default: that of ansible.cfg, else false."),
      }),
      "How to reach the hosts whose inventory variables do not say.",
    ),
    /** Your own Jinja filters: functions by name, or the path of a module that exports them. */
    filters: optional(plugins, "Your own Jinja filters: functions by name, or the path of a module that exports them."),
    /** Your own Jinja tests, in the same forms as `filters`. */
    tests: optional(plugins, "Your own Jinja tests, in the same forms as filters."),
    /** Your own lookups, in the same forms as `filters`. */
    lookups: optional(plugins, "Your own lookups, in the same forms as filters."),
    /** Lookups that run a command or write a file. They are refused unless listed, since checks run on pull requests. */
    allow_lookups: optional(
      z.readonly(z.array(z.enum(UNSAFE_LOOKUPS))),
      "Lookups that run a command or write a file. They are refused unless listed.",
    ),
  })
  .register(z.globalRegistry, OWN_KEYS);
