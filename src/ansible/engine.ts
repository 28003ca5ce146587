import { resolve } from "node:path";
import { type Data, type DataMap, fromPlain } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import type { AnsibleVersion } from "../jinja/builtin.ts";
import type { RenderCaches } from "./cache/cache.ts";
import { EngineState } from "./engine-state.ts";
import type { HostSource } from "./hostvars.ts";
import { type Plugin, Plugins, type RegisterOptions } from "./plugins.ts";
import { Scope, type ScopeOptions } from "./scope.ts";

export interface EngineOptions {
  /**
   * The ansible-core release whose behaviour to reproduce.
   * @default "2.20"
   */
  readonly ansible?: AnsibleVersion;
  /**
   * Where includes and lookups start: Ansible's `playbook_dir`.
   * @default process.cwd()
   */
  readonly baseDir?: string;
  /** Gives `groups`, `hostvars` and each host's variables. Without it there is only localhost, and no `hostvars`. */
  readonly inventory?: HostSource;
  /** Variables beneath the inventory's, the lowest layer first. As a role's defaults, they are not in `hostvars`. */
  readonly defaults?: readonly DataMap[];
  /** Called for a vault value or file only when a template needs its text. What it throws reaches the caller as it is. */
  readonly decrypt?: (ciphertext: string, at?: Origin) => string;
  /**
   * The lookups that may run a command or write a file. None may by default.
   * @example ["pipe", "password"]
   */
  readonly allowLookups?: readonly string[];
  /** `ansible_managed` of ansible.cfg. */
  readonly ansibleManaged?: string;
  /** Allow `{% do … %}`, as `jinja2_extensions = jinja2.ext.do` does. */
  readonly doTag?: boolean;
  /**
   * Lets one scope take over what another has rendered from equal variables. Turn it off if variables change between renders.
   * @default true
   */
  readonly cache?: boolean;
}

/** Variables: what `parseYaml` gives for a mapping or for an empty text, or a plain object. */
export type VariablesInput = Data | Readonly<Record<string, unknown>>;

/** Renders Jinja as Ansible does. */
export class Engine {
  readonly baseDir: string;
  private readonly plugins: Plugins;
  private shared: EngineState | undefined;

  constructor(
    private readonly options: EngineOptions,
    private readonly pool?: RenderCaches,
  ) {
    const { ansible = "2.20", baseDir = "." } = options;
    if (ansible !== "2.16" && ansible !== "2.20") {
      throw new SpecwaveError(`\`ansible\` must be the string "2.16" or "2.20", not ${JSON.stringify(ansible)}`);
    }
    this.baseDir = resolve(baseDir);
    this.plugins = new Plugins(ansible);
  }

  /** What the template module would write for this text. Secrets are in clear. Throws a `RenderError`. */
  render(template: string, variables: VariablesInput = null): string {
    const project = new EngineState(this.options, this.baseDir, this.plugins);
    return new Scope(project, { layers: [asLayer(variables)] }).renderText(template).text;
  }

  /** For many renders over the same variables. Scopes are cheap, and share the files and `hostvars` that any has read. */
  scope(options: ScopeOptions = {}): Scope {
    this.shared ??= new EngineState(this.options, this.baseDir, this.plugins, this.pool);
    return new Scope(this.shared, options);
  }

  /** @example engine.registerFilter("twice", (text: string, gap = " ") => text + gap + text) */
  registerFilter(name: string, filter: Plugin, options?: RegisterOptions): void {
    this.register("filter", name, filter, options);
  }

  /** @example engine.registerTest("privileged", (port: number) => port < 1024) */
  registerTest(name: string, test: Plugin, options?: RegisterOptions): void {
    this.register("test", name, test, options);
  }

  /** The function gets the terms, and returns an array with a result for each. */
  registerLookup(name: string, lookup: Plugin, options?: RegisterOptions): void {
    this.register("lookup", name, lookup, options);
  }

  private register(...args: Parameters<Plugins["register"]>): void {
    this.plugins.register(...args);
    // What was rendered with the one that it replaces must not be reused.
    this.shared = undefined;
  }
}

function asLayer(variables: VariablesInput): DataMap {
  const data = fromPlain(variables) ?? new Map();
  if (data instanceof Map) return data;
  throw new SpecwaveError({ message: "the variables must be a mapping", hint: 'write "name: value"' });
}

export function createEngine(options: EngineOptions = {}): Engine {
  return new Engine(options);
}
