import type { Data, DataMap } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { MASK } from "../../core/secret.ts";
import { didYouMean } from "../../core/suggest.ts";
import { compareText } from "../../jinja/values/text.ts";
import { toJson } from "../dump.ts";
import { isPlainPassword } from "../passwords.ts";
import type { Inventory } from "./inventory.ts";
import { ALL, type Group } from "./tree.ts";

export interface ListingOptions {
  /** Only these hosts. */
  readonly hosts: ReadonlySet<string>;
  /** Keeps each variable with the group or host that sets it, instead of giving every host all of its own. */
  readonly keepOwners: boolean;
}

const withoutEmpty = (entries: readonly (readonly [string, DataMap | Data[]])[]): DataMap =>
  new Map(entries.filter(([, value]) => (value instanceof Map ? value.size : value.length) > 0));

/** An inventory in the shapes that `ansible-inventory` prints. */
export class Listing {
  constructor(
    private readonly inventory: Inventory,
    private readonly options: ListingOptions,
  ) {}

  hostVariables(host: string): DataMap {
    const { inventory } = this;
    if (this.options.keepOwners) return withoutPasswords(inventory.ownVariables("host", host));
    const variables = inventory.combine([inventory.variables(host), inventory.extraVars ?? new Map()]);
    return withoutPasswords(new Map([...variables].filter(([name]) => name !== "ansible_facts")));
  }

  /** The shape of `--list`, which an executable inventory prints too. */
  flat(): DataMap {
    const hostvars = withoutEmpty([...this.options.hosts].map((host) => [host, this.hostVariables(host)]));
    const groups = [...this.inventory.groups.keys()].map((name) => {
      const group = this.findGroup(name);
      const body = withoutEmpty([
        ["hosts", this.hostsIn(group)],
        ["children", [...group.children].map((child) => child.name)],
        ["vars", this.options.keepOwners ? this.groupVariables(group) : []],
      ]);
      return [name, body] as const;
    });
    return withoutEmpty([["_meta", new Map([["hostvars", hostvars]])], ...groups]);
  }

  /** The shape of a YAML inventory. A group or a host is spelt out where it first appears. */
  nested(): DataMap {
    const seen = new Set<Readonly<Group> | string>();
    const isNew = (item: Readonly<Group> | string): boolean => !seen.has(item) && Boolean(seen.add(item));
    const bodyOf = (group: Readonly<Group>): DataMap => {
      if (!isNew(group)) return new Map();
      const children: DataMap = new Map([...group.children].map((child) => [child.name, bodyOf(child)]));
      const hosts = this.hostsIn(group).map(
        (host) => [host, isNew(host) ? this.hostVariables(host) : new Map()] as const,
      );
      return withoutEmpty([
        ["children", children],
        ["hosts", new Map(hosts)],
        ["vars", this.options.keepOwners ? this.groupVariables(group) : []],
      ]);
    };
    return new Map([[ALL, bodyOf(this.findGroup(ALL))]]);
  }

  /** The lines of `--graph`. */
  graph(name: string, { variables }: { variables: boolean }, depth = 0): string[] {
    const group = this.findGroup(name);
    const line = (text: string, level: number): string => (level === 0 ? text : `${"  |".repeat(level)}--${text}`);
    const linesOf = (data: () => DataMap, level: number): string[] =>
      (variables ? [...data()] : [])
        .sort(([a], [b]) => compareText(String(a), String(b)))
        .map(([key, value]) => line(`{${String(key)} = ${typeof value === "string" ? value : toJson(value)}}`, level));
    return [
      line(`@${name}:`, depth),
      ...[...group.children].flatMap((child) => this.graph(child.name, { variables }, depth + 1)),
      ...this.hostsIn(group).flatMap((host) => [
        line(host, depth + 1),
        ...linesOf(() => this.hostVariables(host), depth + 2),
      ]),
      ...linesOf(() => this.groupVariables(group), depth + 1),
    ];
  }

  private hostsIn(group: Readonly<Group>): string[] {
    const names = group.name === ALL ? [] : [...group.hosts].map((host) => host.name);
    return names.filter((name) => this.options.hosts.has(name));
  }

  private groupVariables({ name, priority }: Readonly<Group>): DataMap {
    const variables = withoutPasswords(this.inventory.ownVariables("group", name));
    return priority === 1 ? variables : new Map(variables).set("ansible_group_priority", BigInt(priority));
  }

  private findGroup(name: string): Readonly<Group> {
    const group = this.inventory.tryFindGroup(name);
    if (group) return group;
    const hint = didYouMean(name, this.inventory.groups.keys());
    throw new SpecwaveError({ message: `the inventory has no group "${name}"`, hint });
  }
}

function withoutPasswords(variables: DataMap): DataMap {
  return new Map([...variables].map(([name, value]) => [name, isPlainPassword(name, value) ? MASK : value]));
}
