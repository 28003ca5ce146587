import { isIP } from "node:net";
import { dirname } from "node:path";
import { type Data, type DataMap, fromPlain, UnsafeText } from "../../core/data.ts";
import type { AnsibleVersion } from "../../jinja/builtin.ts";
import type { Explanation } from "../../jinja/values/value.ts";
import type { HostSource } from "../hostvars.ts";

// The variables that Ansible itself sets, as layers to put among the user's.

/** 2.16's `omit`. Ansible draws the digits at random; fixed ones keep renders equal. */
export const OMIT_TEXT = `__omit_place_holder__${"0".repeat(40)}`;

export const DEFAULT_MANAGED = "Ansible managed";

const layer = (variables: Record<string, unknown>): DataMap => fromPlain(variables) as DataMap;

/** The same for every host, and not to be overridden. */
export function projectVariables(release: AnsibleVersion, baseDir: string, hosts: HostSource): DataMap {
  const version = `${release}.3`;
  return layer({
    playbook_dir: new UnsafeText(baseDir),
    groups: hosts.groups,
    omit: release === "2.16" ? OMIT_TEXT : undefined,
    ansible_version: { string: version, full: version, major: 2, minor: Number(release.slice(2)), revision: 3 },
  });
}

/** What a run with no options has. */
export const RUN_VARIABLES: DataMap = layer({
  ansible_check_mode: false,
  ansible_diff_mode: false,
  ansible_forks: 5,
  ansible_skip_tags: [],
  ansible_run_tags: ["all"],
  ansible_verbosity: 0,
  ansible_facts: {},
});

/** What a play with no roles has. */
export const PLAY_VARIABLES: DataMap = layer({
  ansible_role_names: [],
  ansible_play_role_names: [],
  ansible_dependent_role_names: [],
  role_names: [],
  environment: [],
});

export function playHostVariables(hosts: readonly string[]): DataMap {
  const list = hosts as string[];
  return new Map<Data, Data>()
    .set("ansible_play_hosts_all", list)
    .set("ansible_play_hosts", list)
    .set("ansible_play_batch", list)
    .set("play_hosts", list);
}

/** A host's variables from the inventory, the lowest layer first. */
export function hostLayers(host: string, hosts: HostSource): DataMap[] {
  const file = hosts.inventoryFile?.(host);
  const source = new Map<Data, Data>([
    ["inventory_file", file === undefined ? null : new UnsafeText(file)],
    ["inventory_dir", file === undefined ? "None" : new UnsafeText(dirname(file))],
  ]);
  const names = new Map<Data, Data>([
    ["inventory_hostname", host],
    ["inventory_hostname_short", /^[\d.]+$|:/.test(host) && isIP(host) ? host : (host.split(".")[0] ?? host)],
    ["group_names", hosts.groupNames(host) as string[]],
  ]);
  return [source, ...hosts.layers(host), names];
}

export const FACT_HINT =
  "facts come from Ansible's JSON cache: set `fact_caching = jsonfile` and `fact_caching_connection` in ansible.cfg, " +
  "and gather them once with `ansible all -m setup`; or set it as a variable";

export function explainMissingFact(name: string): Explanation {
  return { message: `there is no fact '${name}'`, hint: FACT_HINT };
}

/** Names that start as facts do, but that the user or a play sets. */
const NOT_FACTS =
  /^ansible_(host|port|user|password|connection|python_interpreter|(become|ssh|winrm|play|role|parent|loop)(_.*)?)$/;

export const factHint = (name: string): string | undefined =>
  name.startsWith("ansible_") && !NOT_FACTS.test(name) ? FACT_HINT : undefined;
