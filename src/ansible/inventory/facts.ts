import { join } from "node:path";
import { type Data, type DataMap, neverRendered, originOf, setOrigins } from "../../core/data.ts";
import { displayPath, readText } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { parseJson } from "../../core/yaml/load.ts";
import { mapStrings } from "../../core/yaml/tags.ts";
import type { AnsibleConfig } from "../config.ts";
import { asVariables } from "../data-file.ts";
import { tryStat } from "../glob.ts";
import { listFolder } from "./folders.ts";

/** What Ansible 2.19 and later put before a cache file's name. */
const SCHEMA_PREFIX = "s1_";

/** A host reports its own facts, so it must not be able to say how it is reached or which groups it is in. */
export const RESERVED_FACT = new RegExp(
  [
    "^ansible_(?:become|connection|network_os|host|port|user|password|private_key_file|timeout|pipelining|executable)$",
    "^ansible_(?:become|shell|ssh(?!_host_key_)|local|paramiko|psrp|winrm|sudo|su)(?!.*_(?:gw)?bridge$)_",
    "^ansible_(?:.*_interpreter|rsync_path|playbook_python|facts|module_compression)$",
    "^(?:add_host|add_group|groups|group_names|hostvars|inventory_(?:hostname(?:_short)?|dir|file))$",
  ].join("|"),
);

/** Ansible's `jsonfile` fact cache. An entry never expires here: what renders must not depend on the clock. */
export class FactCache {
  private readonly names: ReadonlySet<string>;
  private readonly prefix: string;

  private constructor(
    private readonly folder: string,
    private readonly config: AnsibleConfig,
    private readonly release: "2.16" | "2.20",
  ) {
    this.names = new Set(listFolder(config.root, folder));
    this.prefix = config.get("defaults", "fact_caching_prefix", "ANSIBLE_CACHE_PLUGIN_PREFIX") ?? "";
  }

  /** The cache that ansible.cfg or the environment sets up, if it is there. */
  static tryOpen(config: AnsibleConfig, release: "2.16" | "2.20"): FactCache | undefined {
    const plugin = config.get("defaults", "fact_caching", "ANSIBLE_CACHE_PLUGIN")?.replace(/^ansible\.\w+\./, "");
    if (plugin === undefined || plugin === "memory") return undefined;
    if (plugin !== "jsonfile") {
      log.warn(`facts in the "${plugin}" cache are not read; only fact_caching = jsonfile is`);
      return undefined;
    }
    const folder = config.getPath("defaults", "fact_caching_connection", "ANSIBLE_CACHE_PLUGIN_CONNECTION");
    return folder && tryStat(folder)?.isDirectory() ? new FactCache(folder, config, release) : undefined;
  }

  /** `ansible_facts`, and each fact under its own name. No fact is ever rendered. */
  variablesOf(host: string): DataMap | undefined {
    const facts = this.read(host);
    if (!facts) return undefined;
    const entries = [...facts].map(([name, value]) => [String(name), mapStrings(value, neverRendered)] as const);
    const namespaced: DataMap = new Map(
      entries.map(([name, value]) => [name.replace(/^ansible_(?!local$)/, ""), value]),
    );
    const inject = this.config.getBoolean("defaults", "inject_facts_as_vars", "ANSIBLE_INJECT_FACT_VARS") ?? true;
    const variables: DataMap = new Map(inject ? entries.filter(([name]) => !RESERVED_FACT.test(name)) : []);
    variables.set("ansible_facts", namespaced);
    setOrigins(variables, (name) => originOf(facts, name));
    setOrigins(namespaced, (name) => originOf(facts, `ansible_${String(name)}`) ?? originOf(facts, name));
    return variables;
  }

  private read(host: string): DataMap | undefined {
    const candidates = [this.prefix + host, `${this.prefix}${SCHEMA_PREFIX}${host}`];
    const name = (this.release === "2.16" ? candidates : candidates.toReversed()).find((each) => this.names.has(each));
    if (name === undefined) return undefined;
    const path = join(this.folder, name);
    const file = displayPath(this.config.root, path);
    const stored = asVariables(parseJson(readText(path, { label: file }), { file }), { file });
    const payload = stored.get("__payload__");
    if (typeof payload !== "string") return stored;
    const facts = asVariables(withoutTags(parseJson(payload, { file })), { file });
    setOrigins(facts, () => originOf(stored, "__payload__"));
    return facts;
  }
}

/** Ansible 2.19 and later wrap a value together with notes of their own. */
function withoutTags(data: Data): Data {
  if (Array.isArray(data)) return data.map(withoutTags);
  if (!(data instanceof Map)) return data;
  if (data.has("__ansible_type") && data.has("value")) return withoutTags(data.get("value") ?? null);
  return new Map([...data].map(([key, value]) => [key, withoutTags(value)]));
}
