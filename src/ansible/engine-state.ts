import type { DataMap } from "../core/data.ts";
import type { Origin } from "../core/errors.ts";
import { displayPath, readText } from "../core/files.ts";
import type { AnsibleVersion } from "../jinja/builtin.ts";
import { Passing, type Place } from "../jinja/runtime/source.ts";
import { DEFAULT_SYNTAX, type Syntax } from "../jinja/syntax/settings.ts";
import { RenderCache, type RenderCaches } from "./cache/cache.ts";
import { VariableDependency } from "./cache/dependency.ts";
import { Peers } from "./cache/peers.ts";
import type { EngineOptions } from "./engine.ts";
import { type HostSource, HostVars, VariablesDict } from "./hostvars.ts";
import type { Plugins } from "./plugins.ts";
import { withSettings } from "./render/templates.ts";
import type { Mode } from "./variables/eager.ts";
import { Layers } from "./variables/layers.ts";
import { hostLayers, PLAY_VARIABLES, playHostVariables, projectVariables, RUN_VARIABLES } from "./variables/magic.ts";
import { nameOf } from "./variables/name.ts";
import { Variables } from "./variables/variables.ts";
import { isVault } from "./vault/cipher.ts";
import { VaultPasswordError } from "./vault/errors.ts";

/** What `ansible -i localhost,` has. */
const ONLY_LOCALHOST: HostSource = {
  groups: new Map([
    ["all", ["localhost"]],
    ["ungrouped", ["localhost"]],
  ]),
  layers: () => [],
  groupNames: () => ["ungrouped"],
  match: (pattern) => (/^(all|\*|ungrouped|localhost)$/.test(pattern) ? ["localhost"] : []),
};

export interface TextFile extends Place {
  readonly text: string;
}

/** What all scopes of an engine share: its settings, the files read and results made so far, and each host's entry in `hostvars`. */
export class EngineState {
  readonly release: AnsibleVersion;
  readonly hosts: HostSource;
  /** In a variable's value, a backslash inside `{{ }}` is no escape. */
  readonly syntax: { readonly file: Syntax; readonly value: Syntax };
  /** The layers over all others. */
  private readonly top: Layers;
  readonly cache: RenderCache;
  readonly isCaching: boolean;
  private readonly peers: Peers;
  /** What a result needs once it has read `hostvars`. */
  readonly dependencyOnPeers: VariableDependency;
  private readonly files = new Map<string, TextFile>();
  private readonly layersByHost = new Map<string, readonly DataMap[]>();
  private readonly underPlay = new Map<string | undefined, Layers>();
  private latestPlay: { own: readonly DataMap[]; hosts: readonly string[]; layers: Layers } | undefined = undefined;
  private readonly hostvarsByMode = new Map<string, HostVars>();

  constructor(
    readonly options: EngineOptions,
    readonly baseDir: string,
    readonly plugins: Plugins,
    pool?: RenderCaches,
  ) {
    this.release = plugins.release;
    this.hosts = options.inventory ?? ONLY_LOCALHOST;
    const syntaxOf = (rawStrings: boolean): Syntax =>
      withSettings({ ...DEFAULT_SYNTAX, rawStrings, doTag: options.doTag ?? false }, [], this.release);
    this.syntax = { file: syntaxOf(false), value: syntaxOf(true) };
    const { extraVars } = this.hosts;
    this.top = new Layers([...(extraVars ? [extraVars] : []), projectVariables(this.release, baseDir, this.hosts)]);
    // All but variables that a shared result may depend on. None has called a function of the user's.
    const settings = JSON.stringify([
      this.release,
      options.doTag,
      options.ansibleManaged,
      Boolean(options.inventory),
      plugins.ownNames,
    ]);
    this.isCaching = options.cache ?? true;
    this.cache = pool?.get(settings) ?? new RenderCache();
    pool?.set(settings, this.cache);
    this.peers = new Peers(this.hosts);
    this.dependencyOnPeers = new VariableDependency(nameOf("hostvars"), undefined, undefined, undefined, this.peers);
  }

  /** Whether a result that read those `hostvars` would have read the same in this project's. */
  showsSameAs(peers: Peers): boolean {
    return peers === this.peers || (!this.cache.hasShownPlace && this.peers.match(peers));
  }

  private layersOf(host: string): readonly DataMap[] {
    const layers = this.layersByHost.get(host) ?? hostLayers(host, this.hosts);
    this.layersByHost.set(host, layers);
    return layers;
  }

  /** A task has changed this host's variables. It is for an engine whose cache is off. */
  forgetHost(host: string): void {
    this.layersByHost.delete(host);
    this.underPlay.delete(host);
    for (const hostvars of this.hostvarsByMode.values()) hostvars.forget(host);
  }

  /** A task may have written one of the files that were read. */
  forgetFiles(): void {
    this.files.clear();
  }

  /** The hosts of a play come in turn, so the latest play is the one to keep. */
  layersOfPlay(own: readonly DataMap[], hosts: readonly string[]): Layers {
    const { latestPlay } = this;
    if (latestPlay?.hosts === hosts && latestPlay.own.length === own.length) {
      if (own.every((map, index) => map === latestPlay.own[index])) return latestPlay.layers;
    }
    const layers = new Layers([...own, playHostVariables(hosts), ...this.top.maps]);
    if (hosts.length > 1) this.latestPlay = { own: [...own], hosts, layers };
    return layers;
  }

  /** What lies beneath the variables of any play on a host. */
  layersUnderPlay(named: string | undefined): Layers {
    const known = this.underPlay.get(named);
    if (known) return known;
    const host = named ?? (this.options.inventory ? undefined : "localhost");
    // A connection sets these for the task that it runs, so they are not in `hostvars`.
    const connection: DataMap = new Map(named === undefined ? [] : [["ansible_host", named]]);
    const own = host === undefined ? [] : this.layersOf(host);
    const layers = new Layers([RUN_VARIABLES, PLAY_VARIABLES, connection, ...(this.options.defaults ?? []), ...own]);
    this.underPlay.set(named, layers);
    return layers;
  }

  /** Traced values remember their reads and probed ones are made up, so each kind has its own. */
  hostvars(mode: Mode, traced: boolean): HostVars {
    const kind = mode === "probe" ? mode : "lazy";
    const open = (host: string): VariablesDict => {
      const layers = { hostName: host, host: new Layers([RUN_VARIABLES, ...this.layersOf(host)]), play: this.top };
      this.peers.noteShown(host);
      const variables = new Variables(this, layers, { mode: kind, peer: host });
      return new VariablesDict("HostVarsVars", variables, { forgiving: this.release === "2.16" });
    };
    const key = traced ? "traced" : kind;
    const hostvars =
      this.hostvarsByMode.get(key) ?? new HostVars(this.hosts.hosts ?? this.hosts.groups.get("all") ?? [], open);
    this.hostvarsByMode.set(key, hostvars);
    return hostvars;
  }

  /** A failure here is the caller's own error, such as a wrong password, and reaches the caller as it is. */
  decrypt(ciphertext: string, at: Origin): string {
    try {
      if (this.options.decrypt) return this.options.decrypt(ciphertext, at);
      throw new VaultPasswordError({ at, message: "this is encrypted, and the engine was given no `decrypt`" });
    } catch (error) {
      throw new Passing(error);
    }
  }

  /** `path` is absolute. A file that is a vault is decrypted, and is then secret. */
  readFile(path: string, at?: Origin): TextFile {
    const known = this.files.get(path);
    if (known) return known;
    const origin = { file: displayPath(this.baseDir, path) };
    const stored = readText(path, { label: origin.file, at });
    const secret = isVault(stored);
    const file = { text: secret ? this.decrypt(stored, origin) : stored, secret, origin: () => origin };
    this.files.set(path, file);
    return file;
  }
}
