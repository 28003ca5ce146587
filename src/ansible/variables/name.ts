import type { Tolerated } from "./eager.ts";
import { type Definition, type LayerPair, type Layers, MISSING } from "./layers.ts";

const SPECIAL: ReadonlySet<string> = new Set(["vars", "hostvars", "ansible_managed"]);

/** A variable's name. A scope asks for the same few many times in a row, so each keeps its latest answer. */
export class Name {
  /** It may stand for something other than what the layers hold. */
  readonly isSpecial: boolean;
  /** The latest that has noted it. */
  notedBy: Tolerated | undefined = undefined;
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
      this.inPlay = layers.play.find(this.text);
      this.play = layers.play;
    }
    this.definition = this.inPlay === MISSING ? layers.host.find(this.text) : this.inPlay;
    this.layers = layers;
    return this.definition;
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
