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
  return { data, layer, isTemplated: typeof data === "object" && containsJinja(isSecret(data) ? data.reveal() : data) };
}

/** Maps of variables laid over one another. A name is searched for once, so the scopes of a host share its own. */
export class Layers {
  private readonly found = new Map<string, Definition>();

  /** `maps` start with the lowest. */
  constructor(
    private readonly maps: readonly DataMap[],
    readonly below?: Layers,
  ) {}

  find(name: string): Definition {
    return this.found.get(name) ?? this.search(name);
  }

  keys(): Data[] {
    return [...(this.below?.keys() ?? []), ...this.maps.flatMap((map) => [...map.keys()])];
  }

  private search(name: string): Definition {
    const { maps } = this;
    let index = maps.length - 1;
    while (index >= 0 && !maps[index]?.has(name)) index--;
    const layer = index >= 0 ? maps[index] : undefined;
    const definition = layer ? define(layer, layer.get(name)) : (this.below?.find(name) ?? MISSING);
    this.found.set(name, definition);
    return definition;
  }
}
