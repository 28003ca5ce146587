// Ansible's order of precedence, and the variables that tasks set as they run.
import { dirname } from "node:path";
import { combineVariables } from "../../ansible/data-file.ts";
import { EngineState } from "../../ansible/engine-state.ts";
import { tryStat } from "../../ansible/glob.ts";
import { RESERVED_FACT } from "../../ansible/inventory/facts.ts";
import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { LOCALHOST } from "../../ansible/inventory/patterns.ts";
import { VarsRoot } from "../../ansible/inventory/precedence.ts";
import type { HostTree } from "../../ansible/inventory/tree.ts";
import { GUARDED_LOOKUPS } from "../../ansible/lookups/guarded.ts";
import { Plugins } from "../../ansible/plugins.ts";
import { holdsJinja } from "../../ansible/render/templates.ts";
import { Scope } from "../../ansible/scope.ts";
import { engineSettings } from "../../ansible/settings.ts";
import { Layers } from "../../ansible/variables/layers.ts";
import { hostLayers, projectVariables } from "../../ansible/variables/magic.ts";
import { type Data, type DataMap, fromPlain, mapAt, neverRendered } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { tryFindProgram } from "../../core/exec.ts";
import { mapStrings } from "../../core/yaml/tags.ts";
import type { AnsibleVersion } from "../../jinja/builtin.ts";
import { RenderError } from "../../jinja/errors.ts";
import { oneOrMore } from "../load/keywords.ts";
import { asList, type Context, type Keywords, type Play, type Role, type Written } from "../load/model.ts";
import type { Project } from "../load/project.ts";
import { ancestorsOf, dependenciesOf } from "../load/roles.ts";
import { filetree } from "./filetree-lookup.ts";
import type { PlayOptions } from "./options.ts";
import { urlLookup } from "./url-lookup.ts";

/** Whose variables are wanted. Without a host, they are those known on loading. */
export interface Viewpoint {
  readonly play: Play;
  readonly context: Context;
  readonly host?: string;
  /** The host that the task runs on, if it is another. */
  readonly delegate?: string;
  /** Over all others, such as a loop's item. */
  readonly own?: readonly DataMap[];
  /** Where `with_first_found` looks. */
  readonly subfolder?: string;
}

/** The variables at one point of a play. */
export interface TaskVariables {
  readonly scope: Scope;
  /** The lowest first. */
  readonly layers: readonly DataMap[];
  /** Where files are looked for, before the playbook's folder. */
  readonly folders: readonly string[];
}

interface HostState {
  /** By the names that modules give them. */
  facts: DataMap;
  factLayer: DataMap;
  readonly include_vars: DataMap;
  readonly set_fact: DataMap;
}

/** The inventory as the playbooks of one folder see it. */
interface View {
  readonly folder: string;
  readonly inventory: Inventory;
  readonly engine: EngineState;
  readonly magic: DataMap;
  readonly hosts: Map<string, DataMap[]>;
}

interface RoleLayers {
  readonly defaults: readonly DataMap[];
  readonly vars: readonly DataMap[];
  readonly magic: DataMap;
}

const NO_LAYERS = new Layers([]);
const NO_ROLE: RoleLayers = { defaults: [], vars: [], magic: new Map() };

export const literalLayer = (variables: Record<string, unknown>): DataMap =>
  mapStrings(fromPlain(variables), neverRendered) as DataMap;

export class RunVariables {
  readonly release: AnsibleVersion;
  /** The names of the play's hosts and the like. The play keeps it up to date. */
  playMagic: DataMap = new Map();
  readonly #plugins: Plugins;
  readonly #runMagic: DataMap;
  readonly #lowest = new WeakMap<Keywords, DataMap>();
  readonly #injectsFacts: boolean;
  readonly #hosts = new Map<string, HostState>();
  readonly #roots = new Map<string, VarsRoot>();
  readonly #ofRole = new WeakMap<Role, RoleLayers>();
  readonly #ofPlay = new WeakMap<Play, RoleLayers & { readonly count: number }>();
  readonly #files = new Map<string, DataMap>();
  readonly #edits: ((tree: HostTree) => void)[] = [];
  #base: Inventory;
  #current: View | undefined;

  constructor(
    private readonly project: Project,
    inventory: Inventory,
    private readonly options: PlayOptions,
  ) {
    const { config } = project;
    this.#base = inventory;
    this.release = options.release ?? "2.20";
    this.#plugins = new Plugins(this.release);
    this.#plugins.register("lookup", "url", urlLookup, { replace: true });
    for (const name of ["filetree", "community.general.filetree"]) this.#plugins.lookups.set(name, filetree);
    for (const [kind, name, plugin] of options.plugins ?? [])
      this.#plugins.register(kind, name, plugin, { replace: true });
    this.#injectsFacts = config.getBoolean("defaults", "inject_facts_as_vars", "ANSIBLE_INJECT_FACT_VARS") ?? true;
    this.#runMagic = literalLayer({
      ansible_check_mode: options.check,
      ansible_diff_mode: options.diff,
      ansible_forks: options.forks,
      ansible_verbosity: options.verbosity,
      ansible_run_tags: options.tags.length > 0 ? options.tags : ["all"],
      ansible_skip_tags: options.skipTags,
      ansible_limit: options.limit,
      ansible_inventory_sources: options.inventorySources,
      ansible_config_file: config.file ?? null,
      ansible_playbook_python: tryFindProgram("python3") ?? "/usr/bin/python3",
    });
  }

  inventoryIn(folder: string): Inventory {
    return this.#in(folder).inventory;
  }

  /** What `add_host` and `group_by` have added stays. */
  replaceInventory(inventory: Inventory): void {
    this.#base = inventory;
    this.#current = undefined;
    this.editInventory(this.#edits.splice(0));
  }

  editInventory(edits: readonly ((tree: HostTree) => void)[]): void {
    if (edits.length === 0) return;
    this.#edits.push(...edits);
    this.#base = this.#base.edited((tree) => edits.forEach((edit) => void edit(tree)));
    this.#current = undefined;
  }

  /** A task may have written a template or a file of variables. */
  forgetFiles(): void {
    this.#current?.engine.forgetFiles();
  }

  set(host: string, level: "set_fact" | "include_vars", variables: DataMap, merge = this.project.mergesMaps): void {
    const layer = this.#stateOf(host)[level];
    const merged = merge
      ? combineVariables([new Map([...layer].filter(([name]) => variables.has(name))), variables], true)
      : variables;
    for (const [name, value] of merged) layer.set(name, value);
    this.#current?.engine.forgetHost(host);
  }

  /** `undefined` clears them. */
  setFacts(host: string, facts: DataMap | undefined, folder: string): void {
    const state = this.#stateOf(host);
    state.facts = facts ? new Map([...state.facts, ...facts]) : new Map();
    const cached = facts && this.#ofInventory(host, folder).findLast((layer) => layer.has("ansible_facts"));
    state.factLayer = this.#factLayer(state.facts, cached);
    this.#current?.engine.forgetHost(host);
  }

  /** The variables that these facts would give a host. */
  factLayerWith(host: string, facts: DataMap): DataMap {
    return this.#factLayer(facts, this.#stateOf(host).factLayer);
  }

  #factLayer(facts: DataMap, earlier: DataMap | undefined): DataMap {
    const named = [...facts].map(([name, value]) => [String(name).replace(/^ansible_(?!local$)/, ""), value] as const);
    const injected = [...facts].filter(
      ([name]) => (this.#injectsFacts || name === "ansible_local") && !RESERVED_FACT.test(String(name)),
    );
    return new Map([
      ...injected,
      ["ansible_facts", new Map([...(earlier ? mapAt(earlier, "ansible_facts") : []), ...named])],
    ]);
  }

  hasLookup(name: string): boolean {
    return this.#plugins.lookups.has(name);
  }

  hasGathered(host: string): boolean {
    return this.#stateOf(host).facts.has("module_setup");
  }

  at({ play, context, host, delegate, own = [], subfolder }: Viewpoint): TaskVariables {
    const { engine, magic } = this.#in(play.folder);
    const [shared, role] = [this.#playLayers(play), this.#roleLayers(context.role)];
    const state = host === undefined ? undefined : this.#stateOf(host);
    const inventory = host === undefined ? [] : this.#ofInventory(host, play.folder);
    const { stack } = this.options;
    const below = [
      ...shared.defaults,
      ...role.defaults,
      ...(stack?.defaults ?? []),
      ...inventory,
      ...(state ? [state.factLayer] : []),
      ...(stack?.layersOf(host) ?? []),
      ...play.vars,
    ];
    const set = state ? [state.include_vars, state.set_fact] : [];
    const extra = this.options.extraVars;
    const above = [
      ...shared.vars,
      ...role.vars,
      ...context.vars,
      ...set,
      ...context.params,
      extra,
      magic,
      shared.magic,
      this.playMagic,
      role.magic,
      ...own,
    ];
    const folders = foldersOf(context);
    above.push(new Map([["ansible_search_path", [...new Set([...folders, play.folder])].map(neverRendered)]]));
    const lowest = this.#lowestFor(context);
    const reached =
      delegate === undefined ? [...below, ...above] : [...this.#ofInventory(delegate, play.folder), extra];
    below.unshift(
      new Map([
        ...lowest,
        ...connectionVariables(delegate ?? host, [lowest, ...reached], delegate !== undefined),
        ["environment", context.environment.map(({ data }) => data)],
      ]),
    );
    const open = (layers: readonly DataMap[]): TaskVariables => {
      const maps = this.project.mergesMaps ? [this.project.combine(layers)] : layers;
      const pair = { hostName: host, host: NO_LAYERS, play: new Layers(maps), search: { folders, subfolder } };
      return { scope: new Scope(engine, {}, pair), layers, folders };
    };
    for (const entry of oneOrMore(play.keywords.get("vars_files"))) {
      const variables = this.#varsFile(entry, play, () => open([...below, ...above]).scope, host !== undefined);
      if (variables) below.push(variables);
    }
    return open([...below, ...above]);
  }

  /** The first of the entry's files that exists. One whose name needs a variable that is not set yet is left out. */
  #varsFile({ data, at }: Written, play: Play, scope: () => Scope, isRequired: boolean): DataMap | undefined {
    const names: string[] = [];
    for (const written of asList(data)) {
      try {
        names.push(
          String(
            typeof written === "string" && !holdsJinja(written) ? written : scope().evaluate(written, { at }).value,
          ),
        );
      } catch (error) {
        if (error instanceof RenderError && error.kind === "undefined") return undefined;
        throw error;
      }
      const paths = [`${play.folder}/vars`, play.folder].map((folder) =>
        this.project.config.resolvePath(names.at(-1) ?? "", folder),
      );
      const path = paths.find((each) => this.#files.has(each)) ?? paths.find((each) => tryStat(each)?.isFile());
      if (path === undefined) continue;
      if (!this.#files.has(path)) this.#files.set(path, this.project.readVariables(path, at));
      return this.#files.get(path);
    }
    if (isRequired) throw new SpecwaveError({ at, message: `cannot find the file of variables ${names.join(" or ")}` });
    return undefined;
  }

  /** How a host is reached can be read as variables too, where only a keyword or a flag has said it. */
  #lowestFor({ keywords }: Context): DataMap {
    const known = this.#lowest.get(keywords);
    if (known) return known;
    const { login } = this.options;
    const { config } = this.project;
    const layer = fromPlain({
      ...{ ansible_facts: {}, ansible_local: {}, ansible_pipelining: true },
      ansible_shell_executable: config.get("defaults", "executable", "ANSIBLE_EXECUTABLE") ?? "/bin/sh",
      ansible_timeout: login.timeout ?? Number(config.get("defaults", "timeout", "ANSIBLE_TIMEOUT") ?? 10),
      ansible_user:
        keywords.get("remote_user")?.data ?? login.user ?? config.get("defaults", "remote_user", "ANSIBLE_REMOTE_USER"),
      ansible_port: keywords.get("port")?.data,
      ansible_connection:
        keywords.get("connection")?.data ??
        login.connection ??
        config.get("defaults", "transport", "ANSIBLE_TRANSPORT") ??
        "ssh",
    }) as DataMap;
    this.#lowest.set(keywords, layer);
    return layer;
  }

  #stateOf(host: string): HostState {
    const state = this.#hosts.get(host) ?? {
      facts: new Map(),
      factLayer: new Map(),
      include_vars: new Map(),
      set_fact: new Map(),
    };
    this.#hosts.set(host, state);
    return state;
  }

  /** A delegate need not be in the inventory. It then has the variables of the group `all`. */
  #ofInventory(host: string, folder: string): DataMap[] {
    const { inventory, hosts } = this.#in(folder);
    let layers = hosts.get(host);
    if (!layers) {
      const isKnown = inventory.has(host) || LOCALHOST.includes(host);
      const own = isKnown
        ? hostLayers(host, inventory)
        : [inventory.ownVariables("group", "all"), literalLayer({ inventory_hostname: host })];
      layers = own;
      hosts.set(host, layers);
    }
    return layers;
  }

  #in(folder: string): View {
    if (this.#current?.folder === folder) return this.#current;
    const { config, keyring } = this.project;
    const root = this.#roots.get(folder) ?? new VarsRoot(folder, "playbook", config, keyring);
    this.#roots.set(folder, root);
    const inventory = this.#base.withPlaybookRoot(root);
    const source = {
      groups: inventory.groups,
      hosts: inventory.hosts,
      extraVars: this.options.extraVars,
      groupNames: inventory.groupNames,
      inventoryFile: (host: string) => inventory.inventoryFile(host),
      match: (pattern: string) => inventory.match(pattern),
      layers: (host: string): DataMap[] => {
        const { factLayer, include_vars, set_fact } = this.#stateOf(host);
        return [...inventory.layers(host), factLayer, include_vars, set_fact, this.#runMagic];
      },
    };
    const settings = {
      ...engineSettings(config, this.release),
      allowLookups: this.options.allowLookups ?? Object.keys(GUARDED_LOOKUPS),
      decrypt: keyring.decrypt,
    };
    const engine = new EngineState({ ...settings, inventory: source, cache: false }, folder, this.#plugins);
    const magic = new Map([...this.#runMagic, ...projectVariables(this.release, folder, inventory)]);
    this.#current = { folder, inventory, engine, magic, hosts: new Map() };
    return this.#current;
  }

  /** What every task of a play sees of the play's roles. */
  #playLayers(play: Play): RoleLayers {
    const known = this.#ofPlay.get(play);
    if (known?.count === play.roles.length) return known;
    const all = play.roles.flatMap((role) => [...dependenciesOf(role), role]);
    const listed = play.roles.map((role) => role.fullName);
    const needed = [...new Set(play.roles.flatMap(dependenciesOf).map((role) => role.fullName))];
    const layers = {
      count: play.roles.length,
      defaults: [this.project.combine(all.map((role) => role.defaults))],
      vars: [this.project.combine(all.map((role) => role.vars))],
      magic: literalLayer({
        ansible_play_role_names: listed,
        role_names: listed,
        ansible_dependent_role_names: needed,
        ansible_role_names: [...new Set([...listed, ...needed])],
      }),
    };
    this.#ofPlay.set(play, layers);
    return layers;
  }

  /** Inside a role, its own variables beat those of the roles around it and of its dependencies. */
  #roleLayers(role: Role | undefined): RoleLayers {
    if (!role) return NO_ROLE;
    const known = this.#ofRole.get(role);
    if (known && known.defaults.length > role.dependencies.length) return known;
    const [above, needed] = [ancestorsOf(role), dependenciesOf(role)];
    const { includers } = role;
    const layers = {
      defaults: [...needed, ...above, role].map((each) => each.defaults),
      vars: [
        ...above.flatMap((each) => [each.vars, each.entryVars]),
        ...needed.map((each) => each.vars),
        role.vars,
        role.entryVars,
      ],
      magic: literalLayer({
        role_name: role.name,
        role_path: role.path,
        ansible_role_name: role.fullName,
        ansible_collection_name: role.collection ?? null,
        ansible_parent_role_names: includers.length > 0 ? includers.map((each) => each.fullName) : undefined,
        ansible_parent_role_paths: includers.length > 0 ? includers.map((each) => each.path) : undefined,
      }),
    };
    this.#ofRole.set(role, layers);
    return layers;
  }
}

/**
 * A host's address, port and user under both their names, for where no variable gives them. In a delegated task, they
 * are those of the delegate.
 */
function connectionVariables(name: string | undefined, layers: readonly DataMap[], isDelegate: boolean): DataMap {
  const find = (variable: string): Data | undefined => layers.findLast((layer) => layer.has(variable))?.get(variable);
  const variables: DataMap = new Map();
  for (const setting of name === undefined ? [] : ["host", "port", "user"]) {
    const names = [`ansible_ssh_${setting}`, `ansible_${setting}`];
    const data =
      names.map(find).find((each) => each !== undefined) ?? (setting === "host" ? neverRendered(name ?? "") : null);
    // A template may ask for the other name, and a delegate's needs the delegate's own variables.
    const isTemplate = typeof data === "string" && holdsJinja(data);
    if (data !== null && !(isTemplate && (isDelegate || names.some((each) => data.includes(each)))))
      for (const each of names) variables.set(each, data);
    else if (setting === "host") variables.set("ansible_host", neverRendered(name ?? ""));
  }
  return variables;
}

function foldersOf({ role, files }: Context): string[] {
  const roles = role ? [role, ...ancestorsOf(role).reverse()] : [];
  return [...roles.map(({ path }) => path), ...files.slice(-1).map((file) => dirname(file))];
}

/** A variable as it was written. The lowest layer only repeats what keywords and flags say, so it is left out. */
export const writtenIn = ({ layers }: TaskVariables, name: string): Data | undefined =>
  layers.findLast((layer, index) => index > 0 && layer.has(name))?.get(name);
