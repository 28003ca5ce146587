import type { Data, DataMap } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { containsJinja } from "./views.ts";

/** What a name stands for. */
export interface Definition {
  /** `undefined` if there is no such variable. */
  readonly data: Data | undefined;
  readonly layer: DataMap;
  /** Whether it is a map or a list with Jinja somewhere inside. */
  readonly isTemplated: boolean;
}

const MISSING: Definition = { data: undefined, layer: new Map(), isTemplated: false };

function define(layer: DataMap, data: Data = null): Definition {
  const written = isSecret(data) ? data.reveal() : data;
  return { data, layer, isTemplated: containsJinja(written) };
}

/** Maps of variables laid over one another. Each name is searched for once. */
export class Layers {
  private readonly found = new Map<string, Definition>();

  /** `maps` start with the lowest. */
  constructor(readonly maps: readonly DataMap[]) {}

  find(name: string): Definition {
    return this.found.get(name) ?? this.search(name);
  }

  private search(name: string): Definition {
    const { maps } = this;
    let index = maps.length - 1;
    while (index >= 0 && !maps[index]?.has(name)) index--;
    const layer = index >= 0 ? maps[index] : undefined;
    const definition = layer ? define(layer, layer.get(name)) : MISSING;
    this.found.set(name, definition);
    return definition;
  }
}

/** All that a scope sees, in two parts that outlive it: a host has many plays, and a play many hosts. */
export interface LayerPair {
  readonly host: Layers;
  /** These win. */
  readonly play: Layers;
}
