import type { Data, DataMap } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import type { Release } from "../../jinja/builtin.ts";
import { fail, TemplateError } from "../../jinja/errors.ts";
import { apartFromCaller } from "../../jinja/runtime/secrecy.ts";
import { tolerance } from "../../jinja/runtime/tolerance.ts";
import { Once, readsSince, replay, trace, traceMark } from "../../jinja/runtime/trace.ts";
import { type Cell, cellsOf, peek, Sealed, unsealQuietly } from "../../jinja/values/cell.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { type Explanation, isMissing, Undefined, type Value } from "../../jinja/values/value.ts";
import { VariablesDict } from "../hostvars.ts";
import type { Project } from "../project.ts";
import { currentFile, fileVariable } from "../render/file-variables.ts";
import { Render } from "../render/render.ts";
import { isSerialized, noteSerialized, serialized } from "../render/results.ts";
import { type Container, Entry, formatPath, isTemplateText, type Treatment } from "./entry.ts";
import { copyOf } from "./lazy-dict.ts";
import { factHint } from "./magic.ts";
import { logRead } from "./reads.ts";
import { containsJinja, DataDict, viewOf } from "./views.ts";

/**
 * - `lazy` renders a value when it is read.
 * - `eager` is 2.16 to the letter: reading a variable renders all of it, and one undefined leaf makes it undefined.
 * - `probe` is `eager` with no decrypting, no commands and no errors, to find out cheaply whether that would matter.
 */
export type Mode = "lazy" | "eager" | "probe";

export interface VariablesOptions {
  readonly mode: Mode;
  /** The host, when these are its entry in `hostvars`. */
  readonly peer?: string;
  /** Values over all layers: the `template_vars` of a lookup. */
  readonly overrides?: ReadonlyMap<string, Value>;
}

interface Result {
  readonly value: Value;
  readonly reads: readonly object[];
  readonly staysText: boolean;
}

const RENDERING = Symbol("rendering");
const PLAIN: Treatment = {};
const NO_LAYER: DataMap = new Map();

/** Layers of variables, and the values rendered from them so far. */
export class Variables {
  readonly release: Release;
  readonly mode: Mode;
  readonly peer: string | undefined;
  private readonly results = new Map<Container, Map<Data, Result | typeof RENDERING>>();
  /** For each map or list with Jinja inside: whether its first reader would have put up with an undefined one. */
  private tolerated = new Map<Data, boolean>();

  private readonly undefinedLeaves = new Map<string, Value | undefined>();

  /** `layers` start with the lowest. */
  constructor(
    readonly project: Project,
    private readonly layers: readonly DataMap[],
    private readonly options: VariablesOptions,
  ) {
    this.release = project.release;
    this.mode = options.mode;
    this.peer = options.peer;
  }

  withOverrides(values: ReadonlyMap<string, Value>): Variables {
    const overrides = new Map([...(this.options.overrides ?? []), ...values]);
    return Object.assign(new Variables(this.project, this.layers, { ...this.options, overrides }), {
      tolerated: this.tolerated,
    });
  }

  names(): string[] {
    const names = new Set(this.layers.flatMap((layer) => [...layer.keys()]));
    return [...names, ...(this.options.overrides?.keys() ?? [])].filter((name) => typeof name === "string");
  }

  private layerOf(name: string): DataMap | undefined {
    for (let index = this.layers.length - 1; index >= 0; index--) {
      if (this.layers[index]?.has(name)) return this.layers[index];
    }
    return undefined;
  }

  /** A variable as it was written. */
  written(name: string): Data | undefined {
    const data = this.options.overrides?.has(name) ? undefined : this.layerOf(name)?.get(name);
    return isSecret(data) ? data.reveal() : data;
  }

  /** A new view of a variable from the layers. */
  view(name: string, treatment = PLAIN): Cell | undefined {
    const override = this.options.overrides?.get(name);
    if (override !== undefined) return override;
    const layer = this.layerOf(name);
    if (layer) return viewOf(layer.get(name) ?? null, new Entry(this, layer, name, treatment));
    if (trace.log) logRead(new Entry(this, NO_LAYER, name, treatment), "missing");
    return undefined;
  }

  /** What a template gets for a name. */
  resolve(name: string): Cell | undefined {
    const special = this.special(name);
    if (special !== undefined) return special;
    const cell = this.view(name);
    if (cell === undefined) return fileVariable(name, this.project);
    if (this.release === "2.20" || !containsJinja(this.written(name) ?? null)) return cell;
    if (this.mode !== "lazy") return new Once(() => this.firstUndefinedIn(name) ?? peek(cell));
    if (!this.tolerated.has(name)) this.tolerated.set(name, tolerance.depth > 0);
    return cell;
  }

  /** The first undefined leaf of a variable. */
  firstUndefinedIn(name: string): Value | undefined {
    if (!this.undefinedLeaves.has(name)) this.undefinedLeaves.set(name, firstUndefined(this.view(name) ?? null));
    return this.undefinedLeaves.get(name);
  }

  private special(name: string): Cell | undefined {
    if (name === "vars") return new VariablesDict("dict", this, { raw: this.release === "2.16" });
    if (name === "ansible_managed" && this.release === "2.16") return fileVariable(name, this.project);
    const hasHostvars = name === "hostvars" && this.peer === undefined && this.project.options.inventory;
    return hasHostvars ? this.project.hostvars(this.mode, trace.log !== undefined) : undefined;
  }

  /** The variables on which 2.16, had it found them undefined as a whole, might have taken another path. */
  doubtful(): string[] {
    return [...this.tolerated].filter(([, tolerant]) => tolerant).map(([name]) => String(name));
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

  /** The value of an entry whose text holds Jinja. It is rendered once; if it needs what is undefined, so is it. */
  render(text: string, entry: Entry): Value {
    const { value, reads, staysText } = this.resultOf(text, entry);
    replay(reads);
    if (staysText) noteSerialized(unsealQuietly(value));
    return entry.treatment.forgiving && isMissing(value) ? text : copyOf(value);
  }

  private resultOf(text: string, entry: Entry): Result {
    const results = this.results.get(entry.container) ?? new Map<Data, Result | typeof RENDERING>();
    this.results.set(entry.container, results);
    const known = results.get(entry.key);
    if (known === RENDERING)
      fail(`'${formatPath(entry.path())}' needs its own value`, "give one of the variables another name");
    if (known) return known;

    const [mark, fileReads] = [traceMark(), currentFile.reads];
    const outerTexts = serialized.texts;
    const outerTolerance = tolerance.depth;
    // If a leaf is undefined to 2.16, so is its whole variable, and that one has been demanded already.
    if (this.tolerated.get(entry.rootKey) === false) tolerance.depth = 0;
    serialized.texts = undefined;
    results.set(entry.key, RENDERING);
    try {
      const value = apartFromCaller(() => this.renderAnew(text, entry));
      const result = { value, reads: readsSince(mark), staysText: isSerialized(value) };
      // One that names the file being rendered may differ for the next file.
      if (currentFile.reads === fileReads) results.set(entry.key, result);
      return result;
    } finally {
      serialized.texts = outerTexts;
      tolerance.depth = outerTolerance;
      if (results.get(entry.key) === RENDERING) results.delete(entry.key);
    }
  }

  private renderAnew(text: string, entry: Entry): Value {
    try {
      const render = new Render(this);
      return isTemplateText(entry) ? render.textOf(text, entry) : render.evaluate(text, entry);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const site = error.sites.at(-1);
      const path = entry.path();
      if (site) site.variable ??= formatPath(this.peer === undefined ? path : ["hostvars", this.peer, ...path]);
      // 2.20 also puts off any other failure until the value is used.
      if (error.kind === "undefined" || (this.release === "2.20" && error.kind !== "limit" && !error.cause)) {
        return error.secret ? Sealed.of(Undefined.from(error)) : Undefined.from(error);
      }
      if (this.mode === "probe" && error.kind !== "limit") return "";
      throw error;
    }
  }
}

/** Renders every leaf until one is undefined. */
function firstUndefined(cell: Cell): Value | undefined {
  const value = peek(cell);
  const content = value instanceof Sealed && !value.isText ? value.openQuietly() : value;
  if (isMissing(content)) return value;
  if (content instanceof DataDict && !content.containsJinja()) return undefined;
  const isPlainDict = content instanceof Dict && !(content instanceof VariablesDict) && content.typeName === "dict";
  const items = isPlainDict ? content.values() : content;
  for (const item of Array.isArray(items) ? cellsOf(items) : []) {
    const found = firstUndefined(item);
    if (found) return found;
  }
  return undefined;
}
