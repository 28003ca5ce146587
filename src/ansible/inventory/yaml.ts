import { type Data, type DataMap, originOf, setOrigins } from "../../core/data.ts";
import { formatProblem, Gatherer, type Origin, type Problem, SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { didYouMean } from "../../core/suggest.ts";
import { asVariables, isEmpty } from "../data-file.ts";
import { expandHosts } from "./address.ts";
import type { Group, HostTree } from "./tree.ts";

const SECTIONS = ["hosts", "children", "vars"];

/** Adds a YAML or JSON inventory to `tree`. */
export function readYamlInventory(tree: HostTree, document: DataMap): void {
  if (!isEmpty(document.get("plugin"))) {
    throw new SpecwaveError({
      at: originOf(document, "plugin")?.key,
      message: "inventory plugins are written in Python, and specwave does not run them",
      hint: 'use an executable inventory that runs: ansible-inventory -i THIS_FILE "$@"',
    });
  }
  const reader = new YamlInventoryReader(tree);
  reader.each(document, (name, body, at) => reader.group(name, body, at));
  reader.gatherer.throwIfAny();
}

/** Ansible skips what it does not understand here, and so must we; but a typo can cost a group its hosts. */
function warnSkipped(problem: Problem): void {
  log.warn(formatProblem({ ...problem, message: `${problem.message}, and is skipped` }));
}

function nameOf(key: Data, kind: string, at: Origin | undefined): string {
  if (typeof key === "string" && key !== "") return key;
  throw new SpecwaveError({ at, message: `a ${kind}'s name must be text`, hint: "put it in quotes" });
}

class YamlInventoryReader {
  readonly gatherer = new Gatherer();

  constructor(private readonly tree: HostTree) {}

  each(map: DataMap, read: (key: Data, value: Data, at: Origin | undefined) => void): void {
    for (const [key, value] of map) this.gatherer.attempt(() => read(key, value, originOf(map, key)?.key));
  }

  group(key: Data, body: Data, at: Origin | undefined): Group | undefined {
    if (body !== null && !(body instanceof Map)) {
      warnSkipped({ at, message: "this group is not a mapping", hint: "give it hosts, children or vars" });
      return undefined;
    }
    const group = this.tree.addGroup(nameOf(key, "group", at));
    if (body) this.each(body, (section, content, where) => this.section(group, String(section), content, where));
    return group;
  }

  private section(group: Group, section: string, content: Data, at: Origin | undefined): void {
    if (content === null) return;
    if (!SECTIONS.includes(section)) {
      warnSkipped({ at, message: `"${section}" is not a part of a group`, hint: didYouMean(section, SECTIONS) });
      return;
    }
    const entries = entriesOf(section, content, at);
    if (section === "vars") this.tree.setGroupVariables(group, entries);
    else if (section === "hosts") this.each(entries, (name, body, where) => this.hosts(group, name, body, where));
    else this.each(entries, (name, body, where) => this.child(group, name, body, where));
  }

  private child(parent: Group, key: Data, body: Data, at: Origin | undefined): void {
    const name = nameOf(key, "group", at);
    const child = this.group(name, body, at) ?? this.tree.groups.get(name);
    if (child) this.tree.addChild(parent, child, at);
    else if (this.tree.hosts.has(name)) this.tree.addHost(name, parent);
    else throw new SpecwaveError({ at, message: `the group "${name}" is not defined` });
  }

  private hosts(group: Group, key: Data, body: Data, at: Origin | undefined): void {
    const { names, port } = expandHosts(nameOf(key, "host", at), at);
    const variables = asVariables(body, at);
    for (const name of names) this.tree.setHostVariables(this.tree.addHost(name, group, port, at), variables);
  }
}

/** A section is a mapping, or one name alone. */
function entriesOf(section: string, content: Data, at: Origin | undefined): DataMap {
  if (content instanceof Map) return content;
  if (typeof content !== "string") {
    const hint = 'write each entry as "name:", without a dash';
    throw new SpecwaveError({ at, message: `"${section}" must be a mapping`, hint });
  }
  const single: DataMap = new Map([[content, null]]);
  setOrigins(single, () => at && { key: at, value: at });
  return single;
}
