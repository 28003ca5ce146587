import type { HostSource } from "../hostvars.ts";
import { areAlike } from "./alike.ts";

const DIFFERS = -1;

/** What one project's `hostvars` has shown so far. */
export class Peers {
  /** Each host that a template has looked at, in turn. */
  private readonly shown: string[] = [];
  /** How many of those of another project were found alike here. */
  private readonly compared = new Map<Peers, number>();

  constructor(private readonly hosts: HostSource) {}

  noteShown(host: string): void {
    this.shown.push(host);
  }

  /** Whether `hostvars` would show here all that it has shown there, but for the variables that name folders. */
  match(other: Peers): boolean {
    let count = this.compared.get(other) ?? (areAlike(this.outline(), other.outline()) ? 0 : DIFFERS);
    while (count !== DIFFERS && count < other.shown.length)
      count = this.matchOn(other.shown[count] as string, other.hosts) ? count + 1 : DIFFERS;
    this.compared.set(other, count);
    return count !== DIFFERS;
  }

  private outline(): unknown[] {
    const { hosts, groups, extraVars } = this.hosts;
    return [hosts, groups, extraVars];
  }

  private matchOn(host: string, theirs: HostSource): boolean {
    const { hosts } = this;
    try {
      return (
        areAlike(hosts.layers(host), theirs.layers(host)) && areAlike(hosts.groupNames(host), theirs.groupNames(host))
      );
    } catch {
      // Facts that do not load are the fault of a template that reads this host, and of no other.
      return false;
    }
  }
}
