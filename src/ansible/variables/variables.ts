import type { Data, DataMap } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import type { AnsibleVersion } from "../../jinja/builtin.ts";
import type { VariablePath } from "../../jinja/runtime/environment.ts";
import { tolerance } from "../../jinja/runtime/tolerance.ts";
import { Once, trace } from "../../jinja/runtime/trace.ts";
import { type Cell, peek } from "../../jinja/values/cell.ts";
import type { Explanation, Value } from "../../jinja/values/value.ts";
import { type CacheTable, markUncacheable } from "../cache/cache.ts";
import type { VariableDependency } from "../cache/dependency.ts";
import { type Leaf, Route } from "../cache/leaf.ts";
import type { EngineState } from "../engine-state.ts";
import { VariablesDict } from "../hostvars.ts";
import { fileVariable } from "../render/file-variables.ts";
import { firstUndefined, type Mode, Tolerated } from "./eager.ts";
import { Entry, PLAIN, type Treatment } from "./entry.ts";
import type { Definition, LayerPair, Search } from "./layers.ts";
import { factHint } from "./magic.ts";
import { type Name, nameOf } from "./name.ts";
import { logRead } from "./reads.ts";
import { RenderedValues } from "./rendered.ts";
import { DataDict, viewOf } from "./views.ts";

export interface VariablesOptions {
  readonly mode: Mode;
  /** The host, when these are its entry in `hostvars`. */
  readonly peer?: string;
  /** Values over all layers: the `template_vars` of a lookup. */
  readonly overrides?: ReadonlyMap<string, Value>;
  readonly tolerated?: Tolerated;
}

function routeOf(path: VariablePath): Route {
  path.memo ??= new Route(path);
  return path.memo as Route;
}

/** Layers of variables, as a template finds them by name. */
export class Variables {
  readonly release: AnsibleVersion;
  readonly mode: Mode;
  readonly peer: string | undefined;
  readonly hostName: string | undefined;
  readonly rendered: RenderedValues;
  /** The variables looked up for the result being worked out, if any is. */
  dependsOn: VariableDependency[] | undefined = undefined;
  /** Set only if each name is what the layers say, rendered as far as it is read. */
  private readonly shared: CacheTable | undefined;
  readonly tolerated: Tolerated;
  private undefinedLeaves: Map<string, Value | undefined> | undefined = undefined;

  constructor(
    readonly project: EngineState,
    private readonly layers: LayerPair,
    private readonly options: VariablesOptions,
  ) {
    this.release = project.release;
    this.mode = options.mode;
    this.peer = options.peer;
    this.hostName = layers.hostName;
    this.tolerated = options.tolerated ?? new Tolerated();
    const isPlain = this.mode === "lazy" && !options.overrides;
    this.shared =
      isPlain && project.isCaching ? project.cache[this.peer === undefined ? "scopes" : "peers"] : undefined;
    this.rendered = new RenderedValues(this, this.shared);
  }

  get search(): Search | undefined {
    return this.layers.search;
  }

  withOverrides(values: ReadonlyMap<string, Value>): Variables {
    const overrides = new Map([...(this.options.overrides ?? []), ...values]);
    return new Variables(this.project, this.layers, { ...this.options, overrides, tolerated: this.tolerated });
  }

  names(): string[] {
    markUncacheable();
    const names = new Set([...this.layers.host.maps, ...this.layers.play.maps].flatMap((map) => [...map.keys()]));
    return [...names, ...(this.options.overrides?.keys() ?? [])].filter((name) => typeof name === "string");
  }

  /** Whether a result that was made from these variables elsewhere would come out the same here. */
  matchesAll(dependsOn: readonly VariableDependency[]): boolean {
    for (let index = 0; index < dependsOn.length; index++) {
      const dependency = dependsOn[index] as VariableDependency;
      const { route, peers } = dependency;
      const definition = dependency.name.definitionIn(this.layers);
      if (route) {
        const leaf = route.leafIn(definition.layer, this.shared as CacheTable);
        if (!leaf.isExact || !dependency.isMetBy(leaf.data)) return false;
        if (this.canFailWhole(definition) !== (dependency.tolerant !== undefined)) return false;
      } else if (peers ? !this.project.showsSameAs(peers) : !dependency.isMetBy(definition.content)) return false;
    }
    return true;
  }

  /** Notes that the result being worked out depends on these variables. */
  dependOnAll(dependsOn: readonly VariableDependency[]): void {
    for (let index = 0; index < dependsOn.length; index++) {
      const dependency = dependsOn[index] as VariableDependency;
      if (dependency.tolerant !== undefined) this.tolerate(dependency.name, dependency.tolerant);
      if (this.dependsOn) dependency.addTo(this.dependsOn);
    }
  }

  private canFailWhole({ isTemplated }: Definition): boolean {
    return isTemplated && this.release === "2.16";
  }

  private tolerate(name: Name, tolerant: boolean): void {
    if (name.notedBy !== this.tolerated) this.tolerated.note(name, tolerant);
  }

  private dependOnWhole(name: Name, definition: Definition, tolerant: boolean | undefined): void {
    if (tolerant !== undefined) this.tolerate(name, tolerant);
    if (this.dependsOn) name.dependencyOn(definition, tolerant).addTo(this.dependsOn);
  }

  private dependAlong(route: Route, leaf: Leaf, definition: Definition): void {
    const tolerant = this.canFailWhole(definition) ? tolerance.depth > 0 : undefined;
    if (tolerant !== undefined) this.tolerate(route.name, tolerant);
    if (!this.dependsOn) return;
    const dependency = leaf.isExact
      ? leaf.dependencyOn(route, tolerant)
      : route.name.dependencyOn(definition, tolerant);
    dependency.addTo(this.dependsOn);
  }

  /** A variable as it was written. */
  written(text: string): Data | undefined {
    const data = this.options.overrides?.has(text) ? undefined : nameOf(text).definitionIn(this.layers).data;
    return isSecret(data) ? data.reveal() : data;
  }

  /** A new view of a variable from the layers. */
  view(text: string, treatment = PLAIN): Cell | undefined {
    const override = this.options.overrides?.get(text);
    return override === undefined ? this.viewInLayers(nameOf(text), treatment, undefined) : override;
  }

  private viewInLayers(name: Name, treatment: Treatment, tolerant: boolean | undefined): Cell | undefined {
    const definition = name.definitionIn(this.layers);
    const { layer, data, literal } = definition;
    this.dependOnWhole(name, definition, tolerant);
    if (name.isPlace && this.peer !== undefined) this.project.cache.hasShownPlace = true;
    if (literal !== undefined && !trace.log) return literal;
    if (data !== undefined) return viewOf(data, new Entry(this, layer, name.text, treatment));
    if (trace.log) logRead(new Entry(this, layer, name.text, treatment), "missing");
    return undefined;
  }

  /** What a template gets for a name. */
  resolve(text: string): Cell | undefined {
    const name = nameOf(text);
    const special = name.isSpecial ? this.special(text) : undefined;
    if (special !== undefined) return special;
    const override = this.options.overrides?.get(text);
    if (override !== undefined) return override;
    const canFailWhole = this.canFailWhole(name.definitionIn(this.layers));
    const cell = this.viewInLayers(name, PLAIN, canFailWhole ? tolerance.depth > 0 : undefined);
    if (cell === undefined) return fileVariable(text, this.project);
    return canFailWhole && this.mode !== "lazy" ? this.unlessUndefinedWithin(text, cell) : cell;
  }

  private unlessUndefinedWithin(name: string, cell: Cell): Cell {
    return new Once(() => this.firstUndefinedIn(name) ?? peek(cell));
  }

  /** What `resolve` and a step for each key would give, where plain maps lead to a scalar. */
  tryScalar(path: VariablePath): Value | undefined {
    const { shared } = this;
    if (!shared || trace.log) return undefined;
    const route = routeOf(path);
    const { name } = route;
    if (name.isSpecial) return undefined;
    const definition = name.definitionIn(this.layers);
    if (definition.literal !== undefined && path.keys.length === 0) {
      if (this.dependsOn) this.dependOnWhole(name, definition, undefined);
      return definition.literal;
    }
    const leaf = route.leafIn(definition.layer, shared);
    if (leaf.scalar === undefined) return undefined;
    if (this.dependsOn || definition.isTemplated) this.dependAlong(route, leaf, definition);
    return leaf.isTemplate ? this.rendered.tryScalarOf(leaf) : leaf.scalar;
  }

  /** What `resolve` gives, for a reader that goes straight down the path: its result needs only what lies at the end. */
  tryResolveAlong(path: VariablePath): Value | undefined {
    const { shared } = this;
    if (!shared || !this.dependsOn || trace.log || path.keys.length === 0) return undefined;
    const route = routeOf(path);
    if (route.name.isSpecial) return undefined;
    const definition = route.name.definitionIn(this.layers);
    const { layer, data } = definition;
    const leaf = route.leafIn(layer, shared);
    if (!leaf.isExact) return undefined;
    this.dependAlong(route, leaf, definition);
    return new DataDict(data as DataMap, new Entry(this, layer, path.name, PLAIN));
  }

  private special(name: string): Cell | undefined {
    if (name === "vars") return new VariablesDict("dict", this, { raw: this.release === "2.16" });
    if (name === "ansible_managed") return this.release === "2.16" ? fileVariable(name, this.project) : undefined;
    if (name !== "hostvars" || this.peer !== undefined || !this.project.options.inventory) return undefined;
    if (this.dependsOn) this.project.dependencyOnPeers.addTo(this.dependsOn);
    return this.project.hostvars(this.mode, trace.log !== undefined);
  }

  /** The first undefined leaf of a variable. */
  firstUndefinedIn(name: string): Value | undefined {
    this.undefinedLeaves ??= new Map();
    if (!this.undefinedLeaves.has(name)) this.undefinedLeaves.set(name, firstUndefined(this.view(name) ?? null));
    return this.undefinedLeaves.get(name);
  }

  explainMissing(name: string): Explanation {
    const names = this.names();
    const near = nearest(name, names) === undefined ? undefined : didYouMean(name, names);
    const inventoryHint =
      this.peer === undefined ? "it needs an inventory" : "a variable read through hostvars cannot use it";
    const hint = name === "hostvars" ? inventoryHint : (factHint(name) ?? near);
    return { message: `'${name}' is undefined`, hint, quotesNoValue: true };
  }

  decrypt(ciphertext: string, entry: Entry): string {
    return this.mode === "probe" ? "" : this.project.decrypt(ciphertext, entry.origin());
  }
}
