import type { Data, DataMap } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import type { Release } from "../../jinja/builtin.ts";
import { tolerance } from "../../jinja/runtime/tolerance.ts";
import { Once, trace } from "../../jinja/runtime/trace.ts";
import { type Cell, peek } from "../../jinja/values/cell.ts";
import type { Explanation, Value } from "../../jinja/values/value.ts";
import { VariablesDict } from "../hostvars.ts";
import type { Project } from "../project.ts";
import { fileVariable } from "../render/file-variables.ts";
import { firstUndefined, type Mode } from "./eager.ts";
import { Entry, type Treatment } from "./entry.ts";
import { factHint } from "./magic.ts";
import { logRead } from "./reads.ts";
import { RenderedValues } from "./rendered.ts";
import { type Need, outside } from "./sharing.ts";
import { containsJinja, viewOf } from "./views.ts";

export interface VariablesOptions {
  readonly mode: Mode;
  /** The host, when these are its entry in `hostvars`. */
  readonly peer?: string;
  /** Values over all layers: the `template_vars` of a lookup. */
  readonly overrides?: ReadonlyMap<string, Value>;
  /** For each map or list with Jinja inside: whether its first reader would have put up with an undefined one. */
  readonly tolerated?: Map<Data, boolean>;
}

const PLAIN: Treatment = {};
const NO_LAYER: DataMap = new Map();

/** Layers of variables, as a template finds them by name. */
export class Variables {
  readonly release: Release;
  readonly mode: Mode;
  readonly peer: string | undefined;
  readonly rendered: RenderedValues;
  /** The variables looked up for the result being worked out, if any is. */
  needs: Need[] | undefined = undefined;
  private readonly tolerated: Map<Data, boolean>;
  private readonly winners = new Map<string, DataMap>();
  private undefinedLeaves: Map<string, Value | undefined> | undefined = undefined;

  /** `layers` start with the lowest. */
  constructor(
    readonly project: Project,
    private readonly layers: readonly DataMap[],
    private readonly options: VariablesOptions,
  ) {
    this.release = project.release;
    this.mode = options.mode;
    this.peer = options.peer;
    this.tolerated = options.tolerated ?? new Map();
    const shares = this.mode === "lazy" && !options.overrides;
    this.rendered = new RenderedValues(
      this,
      shares ? project.shared[this.peer === undefined ? "scopes" : "peers"] : undefined,
    );
  }

  withOverrides(values: ReadonlyMap<string, Value>): Variables {
    const overrides = new Map([...(this.options.overrides ?? []), ...values]);
    return new Variables(this.project, this.layers, { ...this.options, overrides, tolerated: this.tolerated });
  }

  names(): string[] {
    outside.reads++;
    const names = new Set(this.layers.flatMap((layer) => [...layer.keys()]));
    return [...names, ...(this.options.overrides?.keys() ?? [])].filter((name) => typeof name === "string");
  }

  private layerOf(name: string): DataMap {
    const known = this.winners.get(name);
    if (known) return known;
    let index = this.layers.length - 1;
    while (index >= 0 && !this.layers[index]?.has(name)) index--;
    const layer = (index >= 0 && this.layers[index]) || NO_LAYER;
    this.winners.set(name, layer);
    return layer;
  }

  /** Whether a result that was made from this variable elsewhere would come out the same here. */
  readonly holds = ({ name, data }: Need): boolean => Object.is(this.layerOf(name).get(name), data);

  /** Notes that the result being worked out depends on a variable. */
  need(need: Need): void {
    if (need.tolerant !== undefined && !this.tolerated.has(need.name)) this.tolerated.set(need.name, need.tolerant);
    if (!this.needs) return;
    for (const known of this.needs) if (known.name === need.name && known.tolerant === need.tolerant) return;
    this.needs.push(need);
  }

  /** A variable as it was written. */
  written(name: string): Data | undefined {
    const data = this.options.overrides?.has(name) ? undefined : this.layerOf(name).get(name);
    return isSecret(data) ? data.reveal() : data;
  }

  /** A new view of a variable from the layers. */
  view(name: string, treatment = PLAIN, tolerant?: boolean): Cell | undefined {
    const override = this.options.overrides?.get(name);
    if (override !== undefined) return override;
    const layer = this.layerOf(name);
    const data = layer.get(name);
    this.need({ name, data, tolerant });
    if (data !== undefined) return viewOf(data, new Entry(this, layer, name, treatment));
    if (trace.log) logRead(new Entry(this, layer, name, treatment), "missing");
    return undefined;
  }

  /** What a template gets for a name. */
  resolve(name: string): Cell | undefined {
    const special = this.special(name);
    if (special !== undefined) return special;
    const canFailWhole = this.release === "2.16" && containsJinja(this.written(name) ?? null);
    const cell = this.view(name, PLAIN, canFailWhole ? tolerance.depth > 0 : undefined);
    if (cell === undefined) return fileVariable(name, this.project);
    return canFailWhole && this.mode !== "lazy" ? new Once(() => this.firstUndefinedIn(name) ?? peek(cell)) : cell;
  }

  private special(name: string): Cell | undefined {
    if (name === "vars") return new VariablesDict("dict", this, { raw: this.release === "2.16" });
    if (name === "ansible_managed" && this.release === "2.16") return fileVariable(name, this.project);
    const hasHostvars = name === "hostvars" && this.peer === undefined && this.project.options.inventory;
    return hasHostvars ? this.project.hostvars(this.mode, trace.log !== undefined) : undefined;
  }

  /** The first undefined leaf of a variable. */
  firstUndefinedIn(name: string): Value | undefined {
    this.undefinedLeaves ??= new Map();
    if (!this.undefinedLeaves.has(name)) this.undefinedLeaves.set(name, firstUndefined(this.view(name) ?? null));
    return this.undefinedLeaves.get(name);
  }

  /** Whether 2.16 would have failed by now if this variable had an undefined leaf. */
  isDemanded(name: Data): boolean {
    return this.tolerated.get(name) === false;
  }

  /** The variables on which 2.16, had it found them undefined as a whole, might have taken another path. */
  doubtful(): string[] {
    const names: string[] = [];
    for (const [name, tolerant] of this.tolerated) if (tolerant) names.push(String(name));
    return names;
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
