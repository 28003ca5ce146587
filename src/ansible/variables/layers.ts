import type { Data, DataMap } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { unsafeCollections } from "../../core/yaml/tags.ts";
import { containsJinja, isRendered } from "./views.ts";

/** What a name stands for. */
export interface Definition {
  /** `undefined` if there is no such variable. */
  readonly data: Data | undefined;
  readonly layer: DataMap;
  /** What to compare: the data, unless its layer changes how it reads. */
  readonly content: unknown;
  /** Whether it is a map or a list with Jinja somewhere inside. */
  readonly isTemplated: boolean;
  /** The data, if it is a scalar with nothing to render. */
  readonly literal: Exclude<Data, object> | undefined;
}

export const MISSING: Definition = {
  data: undefined,
  layer: new Map(),
  content: undefined,
  isTemplated: false,
  literal: undefined,
};

function define(layer: DataMap, name: string): Definition {
  const data = layer.get(name) ?? null;
  if (typeof data === "object") {
    const content = unsafeCollections.has(layer) ? Symbol() : data;
    const isTemplated = containsJinja(isSecret(data) ? data.reveal() : data);
    return { data, layer, content, isTemplated, literal: undefined };
  }
  const isLiteral = typeof data !== "string" || !isRendered(data, layer, name);
  return { data, layer, content: data, isTemplated: false, literal: isLiteral ? data : undefined };
}

/** Maps of variables laid over one another. */
export class Layers {
  private readonly found = new Map<string, Definition>();

  /** `maps` start with the lowest. */
  constructor(readonly maps: readonly DataMap[]) {}

  /** As `search`, for layers that many scopes share. */
  find(name: string): Definition {
    let definition = this.found.get(name);
    if (!definition) {
      definition = this.search(name);
      this.found.set(name, definition);
    }
    return definition;
  }

  search(name: string): Definition {
    const { maps } = this;
    for (let index = maps.length - 1; index >= 0; index--) {
      const layer = maps[index] as DataMap;
      if (layer.has(name)) return define(layer, name);
    }
    return MISSING;
  }
}

/** All that a scope sees, in two parts that outlive it: a host has many plays, and a play many hosts. */
export interface LayerPair {
  readonly hostName: string | undefined;
  readonly host: Layers;
  /** These win. */
  readonly play: Layers;
  readonly search?: Search;
}

/** Where a task's lookups and includes look for a file. */
export interface Search {
  /** The nearest first. The engine's `baseDir` comes after them. */
  readonly folders: readonly string[];
  /** Where `with_first_found` looks in each, which depends on the task's module. */
  readonly subfolder?: string;
}
