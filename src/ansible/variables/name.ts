import { VariableDependency } from "../cache/dependency.ts";
import type { Tolerated } from "./eager.ts";
import { type Definition, type LayerPair, type Layers, MISSING } from "./layers.ts";

const PLACES: ReadonlySet<string> = new Set(["playbook_dir", "inventory_dir", "inventory_file"]);
const SPECIAL: ReadonlySet<string> = new Set(["vars", "hostvars", "ansible_managed", ...PLACES]);

/** A variable's name. A scope asks for the same few many times in a row, so each keeps its latest answer. */
export class Name {
  /** Reading it takes more than a look at the layers. */
  readonly isSpecial: boolean;
  /** It says where the project lies. */
  readonly isPlace: boolean;
  /** The latest that has noted it. */
  notedBy: Tolerated | undefined = undefined;
  private dependency: VariableDependency | undefined = undefined;
  private dependedOn = MISSING;
  private layers: LayerPair | undefined = undefined;
  private definition = MISSING;
  private play: Layers | undefined = undefined;
  private inPlay = MISSING;

  constructor(readonly text: string) {
    this.isSpecial = SPECIAL.has(text);
    this.isPlace = PLACES.has(text);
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
  dependencyOn(definition: Definition, tolerant: boolean | undefined): VariableDependency {
    const { dependency } = this;
    if (dependency && Object.is(this.dependedOn.content, definition.content) && dependency.tolerant === tolerant)
      return dependency;
    this.dependedOn = definition;
    this.dependency = new VariableDependency(this, definition.content, tolerant);
    return this.dependency;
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
