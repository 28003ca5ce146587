import { freeze } from "../../ansible/frozen.ts";
import { type Data, type DataMap, mapAt } from "../../core/data.ts";
import type { PlannedRoles, PlaySetting } from "../../model/play.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { keysOf, tryInlineInventory } from "./inline-hosts.ts";
import { PlayReads } from "./play-reads.ts";
import { serviceVariable } from "./service-variable.ts";
import type { Spec } from "./spec.ts";

/** What the stack gives a playbook or a role that runs on these hosts. `vars` lie beneath `-e` alone. */
export function playSetting(
  catalog: ServiceCatalog,
  hosts: readonly string[],
  spec?: Spec,
  vars: DataMap = new Map(),
): PlaySetting {
  const { config, settings, ports, extraVars } = catalog;
  const inline = tryInlineInventory(config);
  const sharing = new Map<DataMap, string[]>();
  for (const host of hosts) {
    const merged = catalog.varsOf(host);
    if (!sharing.has(merged)) sharing.set(merged, []);
    sharing.get(merged)?.push(host);
  }
  const files = Object.entries({ filter: settings.filters, test: settings.tests, lookup: settings.lookups });
  const functions = files.flatMap(([kind, given]) => (typeof given === "object" ? [[kind, Object.keys(given)]] : []));
  return {
    inventory: catalog.inventorySources,
    inline: inline && freeze(inline),
    keys: Object.fromEntries([...mapAt(config, "hosts").keys()].map((name) => [name, keysOf(config, String(name))])),
    user: settings.ssh?.user,
    become: settings.ssh?.become,
    release: settings.ansible,
    allowLookups: settings.allow_lookups,
    plugins: Object.fromEntries(files.filter(([, file]) => typeof file === "string")),
    ...(functions.length > 0 && { inlinePlugins: Object.fromEntries(functions) }),
    defaults: catalog.defaultsFiles.map(({ data }) => freeze(data)),
    vars: [...sharing].filter(([data]) => data.size > 0).map(([data, some]) => ({ hosts: some, data: freeze(data) })),
    own: freeze(
      new Map<Data, Data>([["ports", ports], ...(spec ? [["service", serviceVariable(spec)] as const] : [])]),
    ),
    extraVars: freeze(new Map([...vars, ...extraVars])),
  };
}

export function plannedRoles(catalog: ServiceCatalog, spec: Spec, names: readonly string[]): PlannedRoles {
  const hosts = catalog.hostsOf(spec);
  const reads = new PlayReads(catalog, { roles: names, spec, hosts });
  return {
    names,
    inventory: catalog.inventorySources,
    setting: playSetting(catalog, hosts, spec),
    inputs: reads.inputs(),
    pythonPlugins: reads.pythonPlugins(),
  };
}
