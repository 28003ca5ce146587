import type { DataMap } from "../core/data.ts";
import { didYouMean } from "../core/suggest.ts";
import { fail } from "../jinja/errors.ts";
import type { Cell } from "../jinja/values/cell.ts";
import { Dict, type HashKey } from "../jinja/values/dict.ts";
import { repr } from "../jinja/values/print.ts";
import type { Explanation, Value } from "../jinja/values/value.ts";
import type { Treatment } from "./variables/entry.ts";
import type { Variables } from "./variables/variables.ts";

/** What the engine needs of an inventory. */
export interface HostSource {
  /** Each group's hosts, with `all` and `ungrouped`. */
  readonly groups: ReadonlyMap<string, readonly string[]>;
  /** A host's variables and facts, the lowest layer first. */
  layers(host: string): readonly DataMap[];
  groupNames(host: string): readonly string[];
  inventoryFile?(host: string): string | undefined;
  /** Every host, in the order of `hostvars`. By default, that of the group `all`. */
  readonly hosts?: readonly string[];
  /** The hosts that a pattern matches. */
  match?(pattern: string): string[];
  /** Variables that beat all others. */
  readonly extraVars?: DataMap;
}

const refuseChange = (): never => fail("hostvars and vars cannot be changed", "change a copy: hostvars[name].copy()");

/** A dict that holds nothing itself: each read asks anew, so all renders can share it. */
abstract class Directory extends Dict {
  protected abstract names(): readonly string[];
  protected abstract find(name: string): Cell | undefined;

  override cell(key: Value): Cell | undefined {
    return typeof key === "string" ? this.find(key) : undefined;
  }
  override keys(): Value[] {
    return [...this.names()];
  }
  override get size(): number {
    return this.names().length;
  }
  protected override table(): Map<HashKey, Cell> {
    return new Map(this.names().map((name) => [name, this.find(name) ?? null]));
  }
  override set(): this {
    return refuseChange();
  }
  override delete(): boolean {
    return refuseChange();
  }
}

/** `vars`, and each host's entry in `hostvars`. */
export class VariablesDict extends Directory {
  constructor(
    override readonly typeName: string,
    private readonly variables: Variables,
    private readonly treatment: Treatment,
  ) {
    super();
  }

  protected names(): readonly string[] {
    return this.variables.names();
  }
  protected find(name: string): Cell | undefined {
    return name === "hostvars" ? this.variables.resolve(name) : this.variables.view(name, this.treatment);
  }

  override explainMissing(key: Value): Explanation | undefined {
    const { peer } = this.variables;
    if (typeof key !== "string" || peer === undefined) return undefined;
    return { message: `the host '${peer}' has no variable '${key}'`, hint: this.variables.explainMissing(key).hint };
  }
}

const IMPLICIT_HOSTS = ["localhost", "127.0.0.1", "::1"];

export class HostVars extends Directory {
  override readonly typeName = "HostVars";
  private readonly hosts: ReadonlySet<string>;
  private readonly opened = new Map<string, VariablesDict>();

  constructor(
    private readonly all: readonly string[],
    private readonly open: (host: string) => VariablesDict,
  ) {
    super();
    this.hosts = new Set([...all, ...IMPLICIT_HOSTS]);
  }

  protected names(): readonly string[] {
    return this.all;
  }

  protected find(host: string): Cell | undefined {
    let entry = this.opened.get(host);
    if (entry || !this.hosts.has(host)) return entry;
    entry = this.open(host);
    this.opened.set(host, entry);
    return entry;
  }

  /** The host's variables have changed, so what was rendered from them is stale. */
  forget(host: string): void {
    this.opened.delete(host);
  }

  override explainMissing(key: Value): Explanation {
    return {
      message: `the inventory has no host ${repr(key)}`,
      hint: typeof key === "string" ? didYouMean(key, this.all) : undefined,
    };
  }
}
