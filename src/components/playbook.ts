import type * as pulumi from "@pulumi/pulumi";
import type { ServicesConfig, TaskConfig } from "../model/config.ts";
import { callSiteOf } from "./call-site.ts";
import type { HostArgs, UnitArgs, WithOutputs } from "./types.ts";
import { type Fields, UnitComponent } from "./unit-component.ts";

/** A playbook's fields. `inventory` or `hosts` says where its hosts are found; with neither, ansible.cfg does. */
export interface PlaybookArgs
  extends UnitArgs,
    HostArgs,
    WithOutputs<
      { playbook: string } & Pick<TaskConfig, "tags" | "skipTags" | "limit" | "vars" | "triggers" | "labels"> &
        Pick<ServicesConfig, "inventory" | "ssh" | "ansible" | "allow_lookups">
    > {}

/**
 * An Ansible playbook. It runs when check mode shows a change, or when something that it reads or needs has changed.
 * @example new Playbook("base", { playbook: "site.yml", inventory: "inventories/production", tags: ["base"] });
 */
export class Playbook extends UnitComponent {
  constructor(name: string, args: PlaybookArgs, options: pulumi.ComponentResourceOptions = {}) {
    function asStack(
      { inventory, hosts, ssh, ansible, allow_lookups, ...task }: Fields,
      written: (fields: Fields) => Fields,
    ): object {
      const services = { inventory, hosts, ssh, ansible, allow_lookups };
      const hasAny = Object.values(services).some((value) => value !== undefined);
      return { services: hasAny ? written({ ...services, specs: [] }) : undefined, tasks: { [name]: written(task) } };
    }
    const head = {
      kind: "task",
      id: name,
      realId: name,
      engine: "playbook",
      site: callSiteOf(new.target),
      asStack,
    } as const;
    super("Playbook", head, { ...args }, options);
  }
}
