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
    src: described(z.string(), "The file, relative to the project root."),
    template: optional(z.boolean(), "Renders the file's whole text before parsing it. Default: false."),
    keep_raw: optional(
      z.readonly(z.array(z.string())),
      "Under template, an expression that reads a variable matching one of these globs is left as written.",
    ),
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
    inventory: optional(
      paths,
      "An inventory file, a folder or a list of them, as ansible -i takes. Default: that of ansible.cfg.",
    ),
    hosts: optional(hostsSchema, "Hosts by name, instead of an inventory or beside one. `group` defaults to them all."),
    specs: optional(
      z.union([z.readonly(z.array(specSource)), z.string()]),
      "Globs of spec files, and specs written in place.",
    ),
    vars: optional(
      z.union([z.readonly(z.array(varsFile)), z.string()]),
      "Variable files and `{ values: … }`, deep-merged in order. They outrank the inventory's variables.",
    ),
    defaults: optional(serviceSchema, "Every spec starts from these fields. Its fragments and its own override them."),
    templates: optional(
      z.strictObject({
        environment: optional(z.string(), "For /etc/<service>/environment."),
        secrets: optional(z.string(), "For /etc/<service>/secrets."),
        unit: optional(z.string(), "For /etc/systemd/system/<service>.service."),
      }),
      "Your own templates, in place of the built-in ones.",
    ),
    ansible: optional(
      z.enum(ANSIBLE_RELEASES),
      'The ansible-core release whose behaviour to reproduce. Default: "2.20".',
    ),
    ssh: optional(
      z.strictObject({
        user: optional(z.string(), "The user to log in as. Default: that of ansible.cfg, else of ssh's config."),
        become: optional(z.boolean(), "Whether to become root through sudo. Default: that of ansible.cfg, else false."),
      }),
      "How to reach the hosts whose inventory variables do not say.",
    ),
    filters: optional(plugins, "Your own Jinja filters: functions by name, or the path of a module that exports them."),
    tests: optional(plugins, "Your own Jinja tests, in the same forms as filters."),
    lookups: optional(plugins, "Your own lookups, in the same forms as filters."),
    allow_lookups: optional(
      z.readonly(z.array(z.enum(UNSAFE_LOOKUPS))),
      "Lookups that run a command or write a file. They are refused unless listed.",
    ),
  })
  .register(z.globalRegistry, OWN_KEYS);
