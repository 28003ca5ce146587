import type * as pulumi from "@pulumi/pulumi";
import type { ServiceDefaults, ServicesConfig } from "../model/config.ts";
import type { OwnKeys } from "../model/fields.ts";
import { callSiteOf } from "./call-site.ts";
import { serviceResults } from "./results.ts";
import type { DeepInput, HostArgs, ServiceResults, UnitArgs, WithOutputs } from "./types.ts";
import { type Fields, UnitComponent } from "./unit-component.ts";

type Port = NonNullable<ServiceDefaults["ports"]>[string];

/** A spec's fields, and those of a stack's `services` block that say how it renders. */
export interface ServiceArgs<Name extends string = string>
  extends UnitArgs,
    HostArgs,
    WithOutputs<Omit<ServiceDefaults, "name" | "needs" | "ports" | "templates" | keyof OwnKeys>>,
    WithOutputs<Omit<ServicesConfig, "specs" | "defaults" | "hosts">> {
  /** The name of the unit, of the package and of the folder in /etc. Default: the component's name. */
  readonly service?: string | undefined;
  /** The ports that it listens on. Every service of the program reads them as `ports.<service>.<port>`. */
  readonly ports?: { readonly [Each in Name]: DeepInput<Port> } | null | undefined;
}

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
 * @example new Service("api", { hosts: { web1: { address: vm.ip } }, secrets: { DB_PASSWORD: password.result } });
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the constructor defines each of the results.
export class Service<Name extends string = string> extends UnitComponent {
  constructor(name: string, args: ServiceArgs<Name>, options: pulumi.ComponentResourceOptions = {}) {
    const realId = typeof args.service === "string" ? args.service : name;
    function asStack(fields: Fields, written: (fields: Fields) => Fields): object {
      const part = (rendering: boolean): Fields =>
        Object.fromEntries(Object.entries(fields).filter(([field]) => RENDERING.includes(field) === rendering));
      return { services: written({ ...part(true), specs: [written({ ...part(false), name: args.service ?? name })] }) };
    }
    const head = { kind: "service", id: name, realId, protect: args.protect === true, asStack } as const;
    super("Service", { ...head, site: callSiteOf(new.target) }, { ...args }, options);
    serviceResults(this, this.register);
  }
}

export interface Service<Name extends string> extends Omit<ServiceResults<Name>, "unit"> {}
