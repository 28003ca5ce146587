import type * as pulumi from "@pulumi/pulumi";
import type { ServiceSpec, ServicesConfig } from "../specs/build/schema.ts";
import { type Fields, UnitComponent, type WithOutputs } from "./unit-component.ts";

/** A spec's fields, and those of a stack's `services` block that say how it renders. */
export type ServiceArgs = WithOutputs<Omit<ServiceSpec, "name"> & Omit<ServicesConfig, "specs" | "defaults">>;

const RENDERING = [
  "inventory",
  "hosts",
  "vars",
  "templates",
  "ansible",
  "ssh",
  "filters",
  "tests",
  "lookups",
  "allow_lookups",
];

/**
 * A systemd service on a group of hosts.
 * @example new Service("api", { inventory: "hosts.ini", group: "web", secrets: { DB_PASSWORD: password.result } });
 */
export class Service extends UnitComponent {
  constructor(name: string, args: ServiceArgs, options: pulumi.ComponentResourceOptions = {}) {
    super("Service", { kind: "service", id: name, protect: args.protect === true }, args, options);
  }

  protected asStack(name: string, fields: Fields): object {
    const part = (rendering: boolean): Fields =>
      Object.fromEntries(Object.entries(fields).filter(([field]) => RENDERING.includes(field) === rendering));
    return { services: { ...part(true), specs: [{ ...part(false), name }] } };
  }
}
