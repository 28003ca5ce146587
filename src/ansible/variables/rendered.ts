import type { Data } from "../../core/data.ts";
import { fail, TemplateError } from "../../jinja/errors.ts";
import type { Shareable } from "../../jinja/runtime/environment.ts";
import type { Frame } from "../../jinja/runtime/frame.ts";
import { apartFromCaller } from "../../jinja/runtime/secrecy.ts";
import { tolerance } from "../../jinja/runtime/tolerance.ts";
import { readsSince, replay, trace, traceMark } from "../../jinja/runtime/trace.ts";
import { Sealed, unsealQuietly } from "../../jinja/values/cell.ts";
import { isMissing, Undefined, type Value } from "../../jinja/values/value.ts";
import {
  type CacheTable,
  isCacheable,
  type LatestResults,
  markUncacheable,
  type Result,
  uncacheableMarks,
} from "../cache/cache.ts";
import type { VariableDependency } from "../cache/dependency.ts";
import type { Leaf } from "../cache/leaf.ts";
import { receivedBy } from "../environment.ts";
import { currentFile } from "../render/file-variables.ts";
import { Render } from "../render/render.ts";
import { isSerialized, noteSerialized, serialized } from "../render/results.ts";
import { type Container, type Entry, formatPath, isTemplateText } from "./entry.ts";
import { copyOf } from "./lazy-dict.ts";
import type { Variables } from "./variables.ts";

const RENDERING = Symbol("rendering");

/** What has been rendered from one set of variables, or can be taken over from another. */
export class RenderedValues {
  private readonly results = new Map<Container, Map<Data, Result | typeof RENDERING>>();

  constructor(
    private readonly variables: Variables,
    private readonly shared: CacheTable | undefined,
  ) {}

  /** The value of an entry whose text holds Jinja. It is rendered once; if it needs what is undefined, so is it. */
  ofEntry(text: string, entry: Entry): Value {
    const value = this.use(this.resultOf(text, entry));
    return entry.treatment.forgiving && isMissing(value) ? text : copyOf(value);
  }

  /** As `ofEntry`, unless the value is one that its readers could tell apart from a copy. */
  tryScalarOf(leaf: Leaf): Value | undefined {
    leaf.latest ??= leaf.shared.ofEntry(leaf.scalar as string, leaf.container, leaf.key, false);
    const found = tolerance.depth === 0 ? leaf.latest.find(this.variables) : undefined;
    const result = found ?? this.resultOf(leaf.scalar as string, leaf.entryIn(this.variables));
    return isCacheable(result.value) ? this.use(result) : undefined;
  }

  /** The value of a part of a template that reads only variables. */
  ofPiece(piece: Shareable, frame: Frame, identity: object): Value {
    const { variables } = this;
    const latest = this.sharing()?.of(identity);
    const result = latest?.find(variables) ?? this.workOut(() => piece(new Render(variables), frame), latest);
    if (result.staysText) noteSerialized(unsealQuietly(result.value));
    if (result.dependsOn) variables.dependOnAll(result.dependsOn);
    return result.value;
  }

  /** Passes on to the reader all that working the result out would have. */
  private use({ value, dependsOn, reads, staysText }: Result): Value {
    if (trace.log) replay(reads);
    if (staysText) noteSerialized(unsealQuietly(value));
    if (!dependsOn || !isCacheable(value)) markUncacheable();
    if (dependsOn) this.variables.dependOnAll(dependsOn);
    return value;
  }

  private resultOf(text: string, entry: Entry): Result {
    const { container, key } = entry;
    const results = this.results.get(container) ?? new Map<Data, Result | typeof RENDERING>();
    const known = results.get(key);
    if (known === RENDERING)
      fail(`'${formatPath(entry.path())}' needs its own value`, "give one of the variables another name");
    if (known && !known.file) return known;
    // One that names the file being rendered may differ for the next file.
    if (known && known.file?.path === currentFile.path) {
      currentFile.reads++;
      return known;
    }

    const outerTolerance = tolerance.depth;
    // If a leaf is undefined to 2.16, so is its whole variable, and that one has been demanded already.
    if (outerTolerance > 0 && this.variables.tolerated.isDemanded(entry.rootKey)) tolerance.depth = 0;
    this.results.set(container, results.set(key, RENDERING));
    let result: Result | undefined;
    try {
      const latest = this.sharing()?.ofEntry(text, container, key, entry.secret);
      // The text of a whole file is seldom the same for two hosts, so it is not worth knowing what it needed.
      const notesDependencies = this.variables.dependsOn !== undefined || !isTemplateText(container, key);
      result = latest?.find(this.variables);
      result ??= this.workOut(() => apartFromCaller(() => this.renderAnew(text, entry)), latest, notesDependencies);
      return result;
    } finally {
      tolerance.depth = outerTolerance;
      if (result) results.set(key, result);
      else results.delete(key);
    }
  }

  /** No caching inside `default()` or `is defined`: there, an undefined variable gives a different result. */
  private sharing(): CacheTable | undefined {
    return tolerance.depth === 0 && !trace.log ? this.shared : undefined;
  }

  private workOut(evaluate: () => Value, latest: LatestResults | undefined, notesDependencies = true): Result {
    const { variables } = this;
    const outerDependencies = variables.dependsOn;
    const outerTexts = serialized.texts;
    const mark = traceMark();
    const marksBefore = uncacheableMarks();
    const fileReads = currentFile.reads;
    const dependsOn: VariableDependency[] | undefined = notesDependencies ? [] : undefined;
    variables.dependsOn = dependsOn;
    serialized.texts = undefined;
    try {
      const value = evaluate();
      const file = currentFile.reads === fileReads ? undefined : { path: currentFile.path };
      const isPure = notesDependencies && !file && uncacheableMarks() === marksBefore;
      const staysText = serialized.texts !== undefined && isSerialized(value);
      // The copy has no room to grow, and so is much smaller.
      const result = {
        value,
        dependsOn: isPure ? dependsOn?.slice() : undefined,
        file,
        reads: readsSince(mark),
        staysText,
      };
      if (isPure && isCacheable(value)) latest?.add(result, variables);
      return result;
    } catch (error) {
      // The reader may carry on, with no record of what the failure depended on.
      markUncacheable();
      throw error;
    } finally {
      variables.dependsOn = outerDependencies;
      serialized.texts = outerTexts;
    }
  }

  private renderAnew(text: string, entry: Entry): Value {
    try {
      const render = new Render(this.variables);
      const isText = isTemplateText(entry.container, entry.key);
      return receivedBy(String(entry.key), () => (isText ? render.textOf(text, entry) : render.evaluate(text, entry)));
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const { peer, release, mode } = this.variables;
      const site = error.sites.at(-1);
      const path = entry.path();
      if (site) site.variable ??= formatPath(peer === undefined ? path : ["hostvars", peer, ...path]);
      // 2.20 also puts off any other failure until the value is used.
      if (error.kind === "undefined" || (release === "2.20" && error.kind !== "limit" && !error.cause)) {
        return error.secret ? Sealed.of(Undefined.from(error)) : Undefined.from(error);
      }
      if (mode === "probe" && error.kind !== "limit") return "";
      throw error;
    }
  }
}
