import type { Name } from "../variables/name.ts";
import { areAlike } from "./alike.ts";
import type { Route } from "./leaf.ts";
import type { Peers } from "./peers.ts";

/** A variable, or a part of one, that a result was made from. */
export class VariableDependency {
  /** The latest data that was found to differ, which spares the next host a long comparison. */
  private other: unknown = this;

  constructor(
    readonly name: Name,
    /** As it was loaded; `undefined` if there was no such variable or key. */
    private data: unknown,
    /** Whether its first reader would have put up with an undefined one, where 2.16 makes that matter. */
    readonly tolerant: boolean | undefined,
    /** The keys that lead to all that was read of the variable. */
    readonly route?: Route,
    /** Set when the variable is `hostvars`. */
    readonly peers?: Peers,
  ) {}

  isMetBy(data: unknown): boolean {
    if (Object.is(data, this.data)) return true;
    if (typeof data !== "object" || data === this.other) return false;
    const isMet = areAlike(data, this.data);
    if (isMet) this.data = data;
    else this.other = data;
    return isMet;
  }

  /** Adds this to a result's dependencies, unless one of them says the same. */
  addTo(dependsOn: VariableDependency[]): void {
    for (let index = 0; index < dependsOn.length; index++) {
      const { name, route, peers, tolerant } = dependsOn[index] as VariableDependency;
      if (name === this.name && route === this.route && tolerant === this.tolerant && peers === this.peers) return;
    }
    dependsOn.push(this);
  }
}
