import type { Data } from "../../core/data.ts";
import type { Tolerated } from "./eager.ts";
import { type Definition, type LayerPair, type Layers, MISSING } from "./layers.ts";
import type { Need } from "./sharing.ts";

const SPECIAL: ReadonlySet<string> = new Set(["vars", "hostvars", "ansible_managed"]);

/** A variable's name. A scope asks for the same few many times in a row, so each keeps its latest answer. */
export class Name {
  /** It may stand for something other than what the layers hold. */
  readonly isSpecial: boolean;
  /** The latest that has noted it. */
  notedBy: Tolerated | undefined = undefined;
  private need: Need | undefined = undefined;
  private layers: LayerPair | undefined = undefined;
  private definition = MISSING;
  private play: Layers | undefined = undefined;
  private inPlay = MISSING;

  constructor(readonly text: string) {
    this.isSpecial = SPECIAL.has(text);
  }

  definitionIn(layers: LayerPair): Definition {
    if (layers === this.layers) return this.definition;
    if (layers.play !== this.play) {
      this.inPlay = layers.play.search(this.text);
      this.play = layers.play;
    }
    this.definition = this.inPlay === MISSING ? layers.host.find(this.text) : this.inPlay;
    this.layers = layers;
    return this.definition;
  }

  /** Many results need the same, and are quicker to check when they hold one object for it. */
  needOf(data: Data | undefined, tolerant: boolean | undefined): Need {
    const { need } = this;
    if (need && Object.is(need.data, data) && need.tolerant === tolerant) return need;
    this.need = { name: this, data, tolerant };
    return this.need;
  }
}

/** It only stops a long-lived process from growing for ever. Two objects for one text cost only time. */
const MOST = 200_000;
const names = new Map<string, Name>();

export function nameOf(text: string): Name {
  let name = names.get(text);
  if (!name) {
    if (names.size >= MOST) names.clear();
    name = new Name(text);
    names.set(text, name);
  }
  return name;
}
