import type { Data, DataMap } from "../../core/data.ts";
import { unsafeCollections } from "../../core/yaml/tags.ts";
import type { VariablePath } from "../../jinja/runtime/environment.ts";
import { Entry } from "./entry.ts";
import type { LatestResults, SharedResults } from "./sharing.ts";
import type { Variables } from "./variables.ts";
import { isRendered } from "./views.ts";

/** Where a path leads when a given layer holds its variable. */
export class Leaf {
  /** Set only when plain maps lead to a scalar. */
  readonly scalar: Exclude<Data, object> | undefined = undefined;
  readonly isTemplate: boolean = false;
  readonly container: DataMap;
  readonly key: string;
  /** What the template gave in other scopes. */
  latest: LatestResults | undefined = undefined;

  constructor(
    readonly layer: DataMap,
    /** Only the scopes that keep their results here may use it. */
    readonly shared: SharedResults,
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
    if (typeof data === "object" && data !== null) return;
    this.scalar = data;
    this.isTemplate = typeof data === "string" && isRendered(data, this.container, this.key);
  }

  entryIn(variables: Variables): Entry {
    const top = new Entry(variables, this.layer, this.path.name, {});
    return this.path.keys.reduce(
      (entry, key) => entry.child((entry.container as DataMap).get(entry.key) as DataMap, key),
      top,
    );
  }
}
