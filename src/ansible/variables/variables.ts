import type { Data } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import type { Release } from "../../jinja/builtin.ts";
import type { VariablePath } from "../../jinja/runtime/environment.ts";
import { tolerance } from "../../jinja/runtime/tolerance.ts";
import { Once, trace } from "../../jinja/runtime/trace.ts";
import { type Cell, peek } from "../../jinja/values/cell.ts";
import type { Explanation, Value } from "../../jinja/values/value.ts";
import { VariablesDict } from "../hostvars.ts";
import type { Project } from "../project.ts";
import { fileVariable } from "../render/file-variables.ts";
import { firstUndefined, type Mode, Tolerated } from "./eager.ts";
import { Entry, type Treatment } from "./entry.ts";
import type { Definition, LayerPair } from "./layers.ts";
import { Leaf } from "./leaf.ts";
import { factHint } from "./magic.ts";
import { logRead } from "./reads.ts";
import { RenderedValues } from "./rendered.ts";
import { type Need, outside, type SharedResults } from "./sharing.ts";
import { viewOf } from "./views.ts";

export interface VariablesOptions {
  readonly mode: Mode;
  /** The host, when these are its entry in `hostvars`. */
  readonly peer?: string;
  /** Values over all layers: the `template_vars` of a lookup. */
  readonly overrides?: ReadonlyMap<string, Value>;
  readonly tolerated?: Tolerated;
}

const PLAIN: Treatment = {};
const SPECIAL: ReadonlySet<string> = new Set(["vars", "hostvars", "ansible_managed"]);

/** Layers of variables, as a template finds them by name. */
export class Variables {
  readonly release: Release;
  readonly mode: Mode;
  readonly peer: string | undefined;
  /** The same for all scopes of one host. */
  readonly home: object;
  readonly rendered: RenderedValues;
  /** The variables looked up for the result being worked out, if any is. */
  needs: Need[] | undefined = undefined;
  /** Set only if each name is what the layers say, rendered as far as it is read. */
  private readonly shared: SharedResults | undefined;
  readonly tolerated: Tolerated;
  private undefinedLeaves: Map<string, Value | undefined> | undefined = undefined;

  constructor(
    readonly project: Project,
    private readonly layers: LayerPair,
    private readonly options: VariablesOptions,
  ) {
    this.release = project.release;
    this.mode = options.mode;
    this.peer = options.peer;
    this.home = layers.host;
    this.tolerated = options.tolerated ?? new Tolerated();
    const isPlain = this.mode === "lazy" && !options.overrides;
    this.shared = isPlain ? project.shared[this.peer === undefined ? "scopes" : "peers"] : undefined;
    this.rendered = new RenderedValues(this, this.shared);
  }

  withOverrides(values: ReadonlyMap<string, Value>): Variables {
    const overrides = new Map([...(this.options.overrides ?? []), ...values]);
    return new Variables(this.project, this.layers, { ...this.options, overrides, tolerated: this.tolerated });
  }

  names(): string[] {
    outside.reads++;
    const names = new Set([...this.layers.host.maps, ...this.layers.play.maps].flatMap((map) => [...map.keys()]));
    return [...names, ...(this.options.overrides?.keys() ?? [])].filter((name) => typeof name === "string");
  }

  private find(name: string): Definition {
    const inPlay = this.layers.play.find(name);
    return inPlay.data === undefined ? this.layers.host.find(name) : inPlay;
  }

  /** Whether a result that was made from these variables elsewhere would come out the same here. */
  holdAll(needs: readonly Need[]): boolean {
    for (let index = 0; index < needs.length; index++) {
      const { name, data } = needs[index] as Need;
      if (!Object.is(this.find(name).data, data)) return false;
    }
    return true;
  }

  /** Notes that the result being worked out depends on these variables. */
  needAll(needs: readonly Need[]): void {
    for (let index = 0; index < needs.length; index++) {
      const need = needs[index] as Need;
      if (this.needs || need.tolerant !== undefined) this.need(need);
    }
  }

  private need(need: Need): void {
    const { name, tolerant } = need;
    if (tolerant !== undefined) this.tolerated.note(name, tolerant);
    const { needs } = this;
    if (!needs) return;
    for (let index = 0; index < needs.length; index++) {
      const known = needs[index] as Need;
      if (known.name === name && known.tolerant === tolerant) return;
    }
    needs.push(need);
  }

  /** A variable as it was written. */
  written(name: string): Data | undefined {
    const data = this.options.overrides?.has(name) ? undefined : this.find(name).data;
    return isSecret(data) ? data.reveal() : data;
  }

  /** A new view of a variable from the layers. */
  view(name: string, treatment = PLAIN, tolerant?: boolean): Cell | undefined {
    const override = this.options.overrides?.get(name);
    if (override !== undefined) return override;
    const { layer, data } = this.find(name);
    this.need({ name, data, tolerant });
    if (data !== undefined) return viewOf(data, new Entry(this, layer, name, treatment));
    if (trace.log) logRead(new Entry(this, layer, name, treatment), "missing");
    return undefined;
  }

  /** What a template gets for a name. */
  resolve(name: string): Cell | undefined {
    const special = SPECIAL.has(name) ? this.special(name) : undefined;
    if (special !== undefined) return special;
    const canFailWhole = this.release === "2.16" && this.find(name).isTemplated && !this.options.overrides?.has(name);
    const cell = this.view(name, PLAIN, canFailWhole ? tolerance.depth > 0 : undefined);
    if (cell === undefined) return fileVariable(name, this.project);
    return canFailWhole && this.mode !== "lazy" ? new Once(() => this.firstUndefinedIn(name) ?? peek(cell)) : cell;
  }

  /** What `resolve` and a step for each key would give, where plain maps lead to a scalar. */
  tryScalar(path: VariablePath): Value | undefined {
    const { shared } = this;
    if (!shared || trace.log) return undefined;
    const { name } = path;
    const { layer, data, isTemplated, literal } = this.find(name);
    if (literal !== undefined && path.keys.length === 0 && !SPECIAL.has(name)) {
      if (this.needs) this.need({ name, data });
      return literal;
    }
    let leaf = path.memo as Leaf | undefined;
    if (leaf?.layer !== layer || leaf.shared !== shared) {
      if (SPECIAL.has(name)) return undefined;
      leaf = new Leaf(layer, shared, path);
      path.memo = leaf;
    }
    if (leaf.scalar === undefined) return undefined;
    const tolerant = isTemplated && this.release === "2.16" ? tolerance.depth > 0 : undefined;
    if (this.needs || tolerant !== undefined) this.need({ name, data, tolerant });
    return leaf.isTemplate ? this.rendered.tryScalarOf(leaf) : leaf.scalar;
  }

  private special(name: string): Cell | undefined {
    if (name === "vars") return new VariablesDict("dict", this, { raw: this.release === "2.16" });
    if (name === "ansible_managed") return this.release === "2.16" ? fileVariable(name, this.project) : undefined;
    const hasHostvars = this.peer === undefined && this.project.options.inventory;
    return hasHostvars ? this.project.hostvars(this.mode, trace.log !== undefined) : undefined;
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
