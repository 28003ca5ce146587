import { type Data, type DataMap, originOf, setOrigins } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { markSecret } from "../data-file.ts";
import { markPasswords } from "../passwords.ts";

export const ALL = "all";
const UNGROUPED = "ungrouped";
const PRIORITY = "ansible_group_priority";
/** Each group lists the hosts of all beneath it, so the work grows with the square of the depth. */
const DEEPEST = 200;

/** The variables that one place gives to a group or a host. */
export interface VariableLayer {
  readonly kind: "group" | "host" | "facts";
  /** The group or the host. */
  readonly name: string;
  /** In the inventory itself, or in `group_vars` or `host_vars` beside the inventory or the playbook. */
  readonly place: "inline" | "inventory" | "playbook" | "cache";
  readonly data: DataMap;
}

export interface Group {
  readonly name: string;
  readonly hosts: Set<Host>;
  readonly children: Set<Group>;
  readonly parents: Set<Group>;
  readonly layers: VariableLayer[];
  priority: number;
  /** The longest path from `all`. */
  depth: number;
}

export interface Host {
  readonly name: string;
  /** The source that named it first. */
  readonly source: string | undefined;
  readonly groups: Set<Group>;
  readonly layers: VariableLayer[];
}

/** `start`, and every group that `next` leads to from there, breadth first. */
export function reachable(start: Iterable<Group>, next: "children" | "parents"): Set<Group> {
  const found = new Set(start);
  const add = (group: Group): void => void found.add(group);
  found.forEach((group) => void group[next].forEach(add));
  return found;
}

/** One variable as a map of its own, with its origin. */
export function singleVariable(name: string, value: Data, at: Origin | undefined): DataMap {
  const data: DataMap = new Map([[name, value]]);
  if (at) setOrigins(data, (key) => (key === name ? { key: at, value: at } : undefined));
  return data;
}

/** Groups and hosts, as the sources add them. */
export class HostTree {
  readonly groups = new Map<string, Group>();
  readonly hosts = new Map<string, Host>();
  readonly all: Group;
  readonly ungrouped: Group;
  /** Where each group was last made a child. */
  private readonly linkedAt = new Map<Group, Origin | undefined>();
  /** The source being read. What an encrypted one sets is secret. */
  source: { readonly path?: string; readonly encrypted?: boolean } = {};

  /** `renameGroups`: Ansible's `force_valid_group_names`. */
  constructor(private readonly renameGroups: boolean) {
    this.all = this.addGroup(ALL);
    this.ungrouped = this.addGroup(UNGROUPED);
    this.addChild(this.all, this.ungrouped);
  }

  groupName(written: string): string {
    return this.renameGroups ? written.replace(/^\p{Nd}|[^\p{L}\p{N}_]/gu, "_") : written;
  }

  addGroup(written: string): Group {
    const name = this.groupName(written);
    let group = this.groups.get(name);
    if (!group) {
      group = { name, hosts: new Set(), children: new Set(), parents: new Set(), layers: [], priority: 1, depth: 0 };
      this.groups.set(name, group);
    }
    return group;
  }

  /** A `port` counts only where a host is first named. */
  addHost(name: string, group: Group, port?: bigint, at?: Origin): Host {
    if (name === "") throw new SpecwaveError({ at, message: "a host's name is empty" });
    let host = this.hosts.get(name);
    if (!host) {
      host = { name, source: this.source.path, groups: new Set(), layers: [] };
      this.hosts.set(name, host);
      if (port) this.setHostVariables(host, singleVariable("ansible_port", port, at));
    }
    group.hosts.add(host);
    host.groups.add(group);
    return host;
  }

  addChild(parent: Group, child: Group, at?: Origin): void {
    const isBeneathChild = parent.parents.size > 0 && reachable([child], "children").has(parent);
    if (child === this.all || child === parent || isBeneathChild) {
      const message = `"${child.name}" cannot be a child of "${parent.name}": it would contain itself`;
      throw new SpecwaveError({ at, message, hint: "remove one link of the cycle" });
    }
    parent.children.add(child);
    child.parents.add(parent);
    this.linkedAt.set(child, at);
  }

  setHostVariables(host: Host, data: DataMap): void {
    if (data.size > 0) host.layers.push({ kind: "host", name: host.name, place: "inline", data: this.marked(data) });
  }

  setGroupVariables(group: Group, written: DataMap): void {
    let data = written;
    const priority = written.get(PRIORITY);
    if (priority !== undefined) {
      group.priority = toPriority(priority, originOf(written, PRIORITY)?.key);
      data = new Map([...written].filter(([name]) => name !== PRIORITY));
      setOrigins(data, (name) => originOf(written, name));
    }
    if (data.size > 0) group.layers.push({ kind: "group", name: group.name, place: "inline", data: this.marked(data) });
  }

  /** After the last source: hangs every group under `all`, settles who is ungrouped, and measures depths. */
  finish(): void {
    for (const group of this.groups.values()) {
      if (group !== this.all && group.parents.size === 0) this.addChild(this.all, group);
    }
    // The first time only refuses a long chain, before every host walks it.
    this.measureDepths();
    for (const host of this.hosts.values()) this.settleUngrouped(host);
    this.measureDepths();
  }

  private measureDepths(): void {
    const waiting = new Map([...this.groups.values()].map((group) => [group, group.parents.size]));
    const ready = [this.all];
    for (const group of ready) {
      for (const child of group.children) {
        child.depth = Math.max(child.depth, group.depth + 1);
        if (child.depth > DEEPEST) {
          const message = `the group "${child.name}" lies inside too many others: the limit is ${DEEPEST} levels`;
          throw new SpecwaveError({ at: this.linkedAt.get(child), message, hint: "flatten the groups" });
        }
        waiting.set(child, (waiting.get(child) ?? 0) - 1);
        if (waiting.get(child) === 0) ready.push(child);
      }
    }
  }

  private settleUngrouped(host: Host): void {
    const isOrdinary = (group: Group): boolean => group !== this.all && group !== this.ungrouped;
    const namesake = this.groups.get(host.name);
    if ([...reachable(host.groups, "parents")].some(isOrdinary)) {
      this.ungrouped.hosts.delete(host);
      host.groups.delete(this.ungrouped);
    } else if (!host.groups.has(this.ungrouped)) {
      // Ansible looks the name up among the groups first.
      if (namesake) this.addChild(this.ungrouped, namesake);
      else this.addHost(host.name, this.ungrouped);
    }
  }

  private marked(data: DataMap): DataMap {
    return this.source.encrypted ? markSecret(data) : markPasswords(data);
  }
}

function toPriority(value: Data, at: Origin | undefined): number {
  if (typeof value === "object" || (typeof value === "string" && !/^\s*[-+]?\d+\s*$/.test(value))) {
    throw new SpecwaveError({ at, message: `${PRIORITY} must be a whole number` });
  }
  return Math.trunc(Number(value));
}
