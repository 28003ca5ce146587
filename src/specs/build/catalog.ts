import type { RenderCaches } from "../../ansible/cache/cache.ts";
import { type AnsibleConfig, loadConfig } from "../../ansible/config.ts";
import { Engine } from "../../ansible/engine.ts";
import { parseExtraVars } from "../../ansible/extra-vars.ts";
import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { loadInventory } from "../../ansible/inventory/load.ts";
import type { Scope } from "../../ansible/scope.ts";
import { engineSettings } from "../../ansible/settings.ts";
import { type Keyring, openKeyring } from "../../ansible/vault/keyring.ts";
import { type Data, type DataMap, originAt, originOf, setOrigins } from "../../core/data.ts";
import { type Origin, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { displayPath, resolveFrom } from "../../core/files.ts";
import { tryInlineInventory, withDefaultGroup } from "./inline-hosts.ts";
import { loadSpecs, type SpecFiles } from "./load.ts";
import { type ModuleImporter, registerPlugins } from "./plugins.ts";
import { SpecReader, tryText } from "./reader.ts";
import { serviceVariable } from "./service-variable.ts";
import { readSettings, type Settings } from "./settings.ts";
import { locate, type Spec } from "./spec.ts";
import { loadDefaults, loadVars, type VarsFile } from "./vars.ts";

export interface CatalogOptions {
  /** The project root, absolute. */
  readonly root: string;
  /** The stack's `services` block, not yet checked. */
  readonly config: DataMap;
  readonly at: Origin;
  readonly vault?: {
    readonly vaultPasswordFile?: readonly string[];
    readonly vaultId?: readonly string[];
    readonly askVaultPass?: boolean;
  };
  /** Passwords that were gathered already, instead of `vault`. */
  readonly keyring?: Keyring;
  /** Shared by the stacks of one run, so that each spec is read once. */
  readonly specFiles?: SpecFiles;
  /** Shared by stacks that have one `keyring`, so that what one has rendered serves the others. */
  readonly results?: RenderCaches;
  /** Set it to false, and every template is rendered anew for each host. */
  readonly renderCache?: boolean;
  /** As `-e` takes them. */
  readonly extraVars?: readonly string[];
  /** Where relative paths in flags start. @default root */
  readonly cwd?: string;
  /** Overrides the stack's own choice. */
  readonly ansible?: Settings["ansible"];
  readonly importModule?: ModuleImporter;
  /** The ports of services that are built apart from these, by their names. */
  readonly otherPorts?: DataMap;
  /** Nothing will be deployed, so an artifact need not have been built. */
  readonly offline?: boolean;
}

/** A stack's inventory, variables and specs: loaded, and not yet rendered. */
export interface ServiceCatalog {
  readonly root: string;
  readonly offline: boolean;
  readonly config: DataMap;
  readonly settings: Settings;
  readonly ansibleConfig: AnsibleConfig;
  readonly keyring: Keyring;
  readonly inventory: Inventory;
  /** Relative to the root. Empty when ansible.cfg names the inventory. */
  readonly inventorySources: readonly string[];
  readonly engine: Engine;
  readonly specs: readonly Spec[];
  /** The stack's own templates by their role: each one's absolute path, and where it is named. */
  readonly templates: Readonly<Record<string, { readonly path: string; readonly at?: Origin }>>;
  /** Each spec's `ports`, by its name. */
  readonly ports: DataMap;
  readonly extraVars: DataMap;
  /** The `vars` files that lie beneath the inventory. */
  readonly defaultsFiles: readonly VarsFile[];
  varsFilesOf(host?: string): readonly VarsFile[];
  /** The `vars` files, merged. */
  varsOf(host?: string): DataMap;
  /** A spec's `group`, rendered, as one host pattern. */
  groupOf(spec: Spec): string;
  /** The hosts that a spec's `group` matches. */
  hostsOf(spec: Spec): readonly string[];
  /** Every layer of variables, lowest first. With no host, the group `all` stands for the inventory. */
  layersOf(spec: Spec | undefined, host: string | undefined): DataMap[];
  /** `instance` holds the variables that one of the spec's instances adds. */
  scopeOf(spec: Spec | undefined, host: string | undefined, instance?: DataMap): Scope;
  /** For the `secrets` file alone, which hides its own values and shows their names: `service.secrets` is as written. */
  secretsScopeOf(spec: Spec, host: string, instance?: DataMap): Scope;
}

function portsOf(spec: Spec): Data {
  const ports = spec.data.get("ports");
  if (ports instanceof Map) return ports;
  return spec.problems.length > 0 ? `{{ undef(hint='the ports of a spec that does not load') }}` : new Map();
}

function collectPorts(specs: readonly Spec[], others: DataMap = new Map()): DataMap {
  const ports: DataMap = new Map([...others, ...specs.map((spec) => [spec.name, portsOf(spec)] as const)]);
  setOrigins(ports, (name) => {
    const spec = specs.find((each) => each.name === name);
    return spec && (originOf(spec.data, "ports") ?? { key: spec.at, value: spec.at });
  });
  return ports;
}

function findTemplates(root: string, config: DataMap, { templates = {} }: Settings): ServiceCatalog["templates"] {
  const named = Object.entries(templates).filter(([, path]) => path !== undefined);
  return Object.fromEntries(
    named.map(([role, path]) => [
      role,
      { path: resolveFrom(root, path), at: originAt(config, ["templates", role])?.value },
    ]),
  );
}

function variablesOfAll(inventory: Inventory): DataMap[] {
  const layers = inventory.hosts[0] === undefined ? [] : inventory.layersOf(inventory.hosts[0]);
  return layers.filter(({ kind, name }) => kind === "group" && name === "all").map(({ data }) => data);
}

function renderName(scope: Scope, text: string, at: Origin): string {
  const name = tryText(scope.evaluate(text, { at }));
  if (name && name.secrets.length === 0) return name.text;
  throw new SpecwaveError({ at, message: "a service's name must render to text that holds no secret" });
}

function readGroup(catalog: ServiceCatalog, spec: Spec): string {
  const reader = new SpecReader(spec, catalog.scopeOf(spec, undefined));
  const isList = Array.isArray(reader.written(["group"]));
  const pattern = isList
    ? reader
        .list(["group"])
        .map(({ text }) => text)
        .join(",")
    : reader.text(["group"]);
  if (reader.problems.length === 0 && !pattern?.trim())
    reader.refuse(["group"], "is empty", "give an Ansible host pattern");
  throwIfAny(reader.problems);
  return pattern ?? "";
}

export async function loadCatalog(options: CatalogOptions): Promise<ServiceCatalog> {
  const { root, config, at, cwd = root } = options;
  const settings = readSettings(config, at);
  const release = options.ansible ?? settings.ansible ?? "2.20";
  const ansibleConfig = loadConfig(root);
  const keyring = options.keyring ?? (await openKeyring(ansibleConfig, { ...options.vault, cwd }));
  const extraVars = parseExtraVars([...(options.extraVars ?? [])], { root: cwd, config: ansibleConfig, keyring });
  const inventorySources = [settings.inventory ?? []].flat().map((path) => displayPath(root, path));
  const inventory = await loadInventory({
    root,
    sources: inventorySources,
    inline: tryInlineInventory(config),
    release,
    config: ansibleConfig,
    keyring,
    playbookDir: root,
    at: originAt(config, ["inventory"])?.value ?? at,
  });
  const defaultsFiles = loadDefaults({ root, config, settings, keyring });
  const defaults = defaultsFiles.map(({ data }) => data);
  const engine = new Engine(
    {
      ansible: release,
      baseDir: root,
      ...engineSettings(ansibleConfig, release),
      defaults,
      cache: options.renderCache,
      decrypt: keyring.decrypt,
      allowLookups: settings.allow_lookups,
      inventory: inventory.withExtraVars(extraVars),
    },
    options.results,
  );
  await registerPlugins(engine, { ...options, settings });

  const shared = variablesOfAll(inventory);
  const vars = loadVars({
    root,
    config,
    settings,
    keyring,
    scopeOf: (host, earlier) => engine.scope({ host, layers: [earlier] }),
  });
  const specs = loadSpecs({
    ...options,
    config: withDefaultGroup(config),
    renderName: (text, at) => renderName(engine.scope({ layers: [...shared, vars(undefined).merged] }), text, at),
  });
  const ports = collectPorts(specs, options.otherPorts);
  const variables = new Map(specs.map((spec) => [spec, serviceVariable(spec)]));
  const ownLayers = new Map<DataMap | undefined, DataMap>();
  const groups = new Map<Spec, string>();
  const hosts = new Map<Spec, readonly string[]>();

  const variableOf = (spec: Spec | undefined): DataMap | undefined =>
    spec && (variables.get(spec) ?? serviceVariable(spec));
  const stackLayers = (service: DataMap | undefined, host: string | undefined, instance?: DataMap): DataMap[] => {
    const own =
      ownLayers.get(service) ??
      new Map<Data, Data>([["ports", ports], ...(service ? [["service", service] as const] : [])]);
    ownLayers.set(service, own);
    const layers = [vars(host).merged, own, ...(instance ? [instance] : [])];
    return host === undefined ? [...shared, ...layers] : layers;
  };
  const catalog: ServiceCatalog = {
    root,
    offline: options.offline ?? false,
    config,
    settings,
    ansibleConfig,
    keyring,
    inventory,
    inventorySources,
    engine,
    specs,
    templates: findTemplates(root, config, settings),
    ports,
    extraVars,
    defaultsFiles,
    varsFilesOf: (host) => vars(host).files,
    varsOf: (host) => vars(host).merged,
    groupOf(spec) {
      const group = groups.get(spec) ?? readGroup(catalog, spec);
      groups.set(spec, group);
      return group;
    },
    hostsOf(spec) {
      const matched = hosts.get(spec) ?? catalog.inventory.match(catalog.groupOf(spec), locate(spec, ["group"]));
      hosts.set(spec, matched);
      return matched;
    },
    layersOf: (spec, host) => [
      ...defaults,
      ...(host === undefined ? [] : inventory.layers(host)),
      ...stackLayers(variableOf(spec), host),
      extraVars,
    ],
    scopeOf(spec, host, instance) {
      const playHosts = spec && host !== undefined ? catalog.hostsOf(spec) : undefined;
      return engine.scope({ host, layers: stackLayers(variableOf(spec), host, instance), playHosts });
    },
    secretsScopeOf: (spec, host, instance) =>
      engine.scope({ host, layers: stackLayers(spec.data, host, instance), playHosts: catalog.hostsOf(spec) }),
  };
  return catalog;
}
