import type { Data, DataMap } from "../../core/data.ts";
import { unsafeCollections } from "../../core/yaml/tags.ts";
import { isPlainKey } from "../../jinja/compile/facts.ts";
import type { VariablePath } from "../../jinja/runtime/environment.ts";
import { Entry, isTemplateText, PLAIN } from "../variables/entry.ts";
import { type Name, nameOf } from "../variables/name.ts";
import type { Variables } from "../variables/variables.ts";
import { isRendered } from "../variables/views.ts";
import type { CacheTable, LatestResults } from "./cache.ts";
import { VariableDependency } from "./dependency.ts";

/** Where a path leads when a given layer holds its variable. */
export class Leaf {
  /** Whether plain maps lead all the way, and so nothing but `data` decides what the path gives. */
  readonly isExact: boolean = false;
  /** `undefined` if the last key is missing. */
  readonly data: Data | undefined = undefined;
  /** Set only when plain maps lead to a scalar. */
  readonly scalar: Exclude<Data, object> | undefined = undefined;
  readonly isTemplate: boolean = false;
  readonly container: DataMap;
  readonly key: string;
  /** What the template gave in other scopes. */
  latest: LatestResults | undefined = undefined;
  private dependency: VariableDependency | undefined = undefined;

  constructor(
    readonly layer: DataMap,
    /** Only the scopes that keep their results here may use it. */
    readonly shared: CacheTable,
    private readonly path: VariablePath,
  ) {
    const { name, keys } = path;
    this.container = layer;
    this.key = name;
    let data = layer.get(name);
    for (let index = 0; index < keys.length; index++) {
      if (!(data instanceof Map) || unsafeCollections.has(this.container)) return;
      this.container = data;
      this.key = keys[index] as string;
      data = data.get(this.key);
    }
    this.data = data;
    if (typeof data === "object" && data !== null) {
      this.isExact = keys.length > 0 && !unsafeCollections.has(this.container);
      return;
    }
    this.scalar = data;
    this.isTemplate = typeof data === "string" && isRendered(data, this.container, this.key);
    const isFileText = this.isTemplate && isTemplateText(this.container, this.key);
    // A missing key may name a method of the whole dict.
    this.isExact = keys.length > 0 && !isFileText && (data !== undefined || isPlainKey(this.key));
  }

  dependencyOn(route: Route, tolerant: boolean | undefined): VariableDependency {
    if (!this.dependency || this.dependency.tolerant !== tolerant)
      this.dependency = new VariableDependency(route.name, this.data, tolerant, route);
    return this.dependency;
  }

  entryIn(variables: Variables): Entry {
    let entry = new Entry(variables, this.layer, this.path.name, PLAIN);
    for (const key of this.path.keys) entry = entry.child((entry.container as DataMap).get(entry.key) as DataMap, key);
    return entry;
  }
}

/** What is kept for a path in a template. Two leaves, as a comparison renders its two sides by turns. */
export class Route {
  readonly name: Name;
  private latest: Leaf | undefined = undefined;
  private previous: Leaf | undefined = undefined;

  constructor(private readonly path: VariablePath) {
    this.name = nameOf(path.name);
  }

  leafIn(layer: DataMap, shared: CacheTable): Leaf {
    const { latest, previous } = this;
    if (latest?.layer === layer && latest.shared === shared) return latest;
    this.previous = latest;
    this.latest =
      previous?.layer === layer && previous.shared === shared ? previous : new Leaf(layer, shared, this.path);
    return this.latest;
  }
}
