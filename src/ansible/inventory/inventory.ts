import type { DataMap } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { compareText } from "../../jinja/values/text.ts";
import type { AnsibleConfig } from "../config.ts";
import { combineVariables } from "../data-file.ts";
import type { FactCache } from "./facts.ts";
import { LOCALHOST, matchPattern } from "./patterns.ts";
import { Precedence, type VarsRoot } from "./precedence.ts";
import { type Group, type Host, type HostTree, reachable, singleVariable, type VariableLayer } from "./tree.ts";

interface Parts {
  readonly tree: HostTree;
  readonly config: AnsibleConfig;
  readonly precedence: Precedence;
  readonly facts: FactCache | undefined;
}

/** Gives each key's value once, and remembers it. */
function cached<Value>(compute: (key: string) => Value): (key: string) => Value {
  const values = new Map<string, Value>();
  return (key) => {
    if (!values.has(key)) values.set(key, compute(key));
    return values.get(key) as Value;
  };
}

/** A loaded inventory. Variables are as written: nothing is rendered, and no inline vault value is decrypted. */
export class Inventory {
  /** Every host, in the order in which the sources name them. */
  readonly hosts: readonly string[];
  /** Each group's hosts, those of its children included. */
  readonly groups: ReadonlyMap<string, readonly string[]>;
  private readonly matches = new Map<string, readonly string[]>();

  constructor(
    private readonly parts: Parts,
    /** Variables that beat all others. */
    readonly extraVars?: DataMap,
  ) {
    this.hosts = [...parts.tree.hosts.keys()];
    this.groups = new Map([...parts.tree.groups].map(([name, group]) => [name, hostsUnder(group)]));
  }

  withExtraVars(extraVars: DataMap): Inventory {
    return extraVars.size === 0 && !this.extraVars ? this : new Inventory(this.parts, extraVars);
  }

  /** The inventory as a playbook in another folder sees it, with the `group_vars` and `host_vars` of that folder. */
  withPlaybookRoot(root: VarsRoot): Inventory {
    const { tree, config, precedence } = this.parts;
    const roots = [...precedence.roots.filter(({ place }) => place !== "playbook"), root];
    return new Inventory({ ...this.parts, precedence: new Precedence(tree.all, roots, config) }, this.extraVars);
  }

  /** Adds hosts or groups, as `add_host` does. This inventory is stale afterwards: use the one that is returned. */
  edited(edit: (tree: HostTree) => void): Inventory {
    const { tree } = this.parts;
    tree.source = {};
    edit(tree);
    tree.finish();
    return new Inventory(this.parts, this.extraVars);
  }

  has(host: string): boolean {
    return this.parts.tree.hosts.has(host);
  }

  /** The hosts that a pattern such as `web:&eu:!canary` matches. `localhost` always matches, as in Ansible. */
  match(pattern: string, at?: Origin): string[] {
    const hosts = this.matches.get(pattern) ?? matchPattern(this, pattern, at);
    this.matches.set(pattern, hosts);
    return [...hosts];
  }

  /** A group with its direct hosts, children, depth and priority. */
  tryFindGroup(name: string): Readonly<Group> | undefined {
    return this.parts.tree.groups.get(name);
  }

  /** Ansible's `group_names`: the host's groups and all their ancestors but `all`, sorted. */
  readonly groupNames = cached((host): readonly string[] =>
    this.groupsOf(host)
      .map((group) => group.name)
      .sort(compareText),
  );

  /** The absolute path of the source that first named the host. */
  inventoryFile(host: string): string | undefined {
    return this.findHost(host).source;
  }

  /** Every place that gives the host variables, the weakest first. */
  layersOf(host: string): VariableLayer[] {
    return this.stagesOf(host).flat();
  }

  /** The host's variables as maps to look a name up in, the last first. Hosts share them, so this is cheap. */
  readonly layers = cached((host): readonly DataMap[] =>
    this.parts.config.mergesMaps ? [this.variables(host)] : this.layersOf(host).map((layer) => layer.data),
  );

  /** The host's variables in one map, each with its origin. */
  readonly variables = cached(
    (host): DataMap => this.combine(this.stagesOf(host).map((stage) => this.combine(stage.map((layer) => layer.data)))),
  );

  /** What a group or a host sets itself, with nothing inherited. */
  ownVariables(kind: "group" | "host", name: string): DataMap {
    const inline = kind === "host" ? this.findHost(name).layers : (this.tryFindGroup(name)?.layers ?? []);
    const files = this.parts.precedence.roots.flatMap((root) => root.layersOf(kind, name));
    return this.combine([...inline, ...files].map((layer) => layer.data));
  }

  /** Lays sets of variables over one another, by this inventory's `hash_behaviour`. */
  combine(layers: readonly DataMap[]): DataMap {
    return combineVariables(layers, this.parts.config.mergesMaps);
  }

  private readonly stagesOf = cached((name): (readonly VariableLayer[])[] => {
    const host = this.findHost(name);
    const stages = this.parts.precedence.stagesOf(host, this.groupsOf(name));
    const facts = this.parts.facts?.variablesOf(name);
    return facts ? [...stages, [{ kind: "facts", name, place: "cache", data: facts }]] : stages;
  });

  private readonly groupsOf = cached((name): readonly Group[] => {
    const groups = reachable(this.findHost(name).groups, "parents");
    groups.delete(this.parts.tree.all);
    return [...groups];
  });

  private findHost(name: string): Host {
    const host = this.parts.tree.hosts.get(name);
    if (host) return host;
    if (!LOCALHOST.includes(name)) {
      throw new SpecwaveError({ message: `the inventory has no host "${name}"`, hint: didYouMean(name, this.hosts) });
    }
    const data = singleVariable("ansible_connection", "local", undefined);
    return { name, source: undefined, groups: new Set(), layers: [{ kind: "host", name, place: "inline", data }] };
  }
}

function hostsUnder(group: Group): string[] {
  if (group.children.size === 0) return [...group.hosts].map(({ name }) => name);
  const names = new Set<string>();
  for (const each of reachable([group], "children")) {
    for (const host of each.hosts) names.add(host.name);
  }
  return [...names];
}
