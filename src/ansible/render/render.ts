import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail } from "../../jinja/errors.ts";
import { Environment, type Shareable, type VariablePath } from "../../jinja/runtime/environment.ts";
import { type Frame, TemplateContext } from "../../jinja/runtime/frame.ts";
import { runTemplate } from "../../jinja/runtime/modules.ts";
import { Output, type Printed } from "../../jinja/runtime/output.ts";
import { unrolled } from "../../jinja/runtime/printed.ts";
import { apartFromCaller } from "../../jinja/runtime/secrecy.ts";
import type { Place, Source } from "../../jinja/runtime/source.ts";
import { tolerantly } from "../../jinja/runtime/tolerance.ts";
import { type Cell, peek, Sealed, unseal } from "../../jinja/values/cell.ts";
import { taint } from "../../jinja/values/taint.ts";
import { BLANK, type Explanation, type Keywords, type Value } from "../../jinja/values/value.ts";
import { markUncacheable } from "../cache/cache.ts";
import type { EngineState } from "../engine-state.ts";
import type { LookupContext, TemplateSettings } from "../lookup.ts";
import { copyOf } from "../variables/lazy-dict.ts";
import type { Variables } from "../variables/variables.ts";
import { currentFile, whileRendering } from "./file-variables.ts";
import { traitsOf } from "./filter-traits.ts";
import { findGlobal } from "./globals.ts";
import {
  evaluatedValue,
  fileText,
  isSerialized,
  nativeValue,
  noteSerialized,
  serialized,
  textValue,
} from "./results.ts";
import { stringClass } from "./string-class.ts";
import { holdsJinja, type Prepared, prepare, withSettings } from "./templates.ts";

const EMBEDDED: Place = { origin: () => ({ file: "<lookup term>" }) };

/** One render of one text, with the templates that it includes. */
export class Render extends Environment implements LookupContext {
  readonly project: EngineState;
  private views: Map<string, Cell> | undefined = undefined;

  constructor(private readonly variables: Variables) {
    super(variables.release, variables.project.plugins.library);
    this.project = variables.project;
  }

  private run({ template }: Prepared, place: Place, keepsValues?: boolean): Output {
    const output = new Output(this.release, keepsValues);
    runTemplate({ template, place }, new TemplateContext(this, true), output);
    return output;
  }

  /** As the template module renders a file. */
  print(text: string, place: Place, syntax = this.project.syntax.file): Printed {
    const prepared = prepare(text, syntax, this.release, place);
    if (prepared.hasTags || this.release === "2.16") return fileText(this.run(prepared, place), prepared, this.release);
    return { text, secrets: place.secret ? [[0, text.length]] : [], traced: [] };
  }

  /** A text that follows the rules of a file but is the value of a variable. It keeps its line breaks at the end. */
  textOf(text: string, place: Place): Value {
    const prepared = prepare(text, this.project.syntax.file, this.release, place);
    if (!prepared.hasTags && this.release === "2.20") return text;
    return textValue(fileText(this.run(prepared, place), prepared, this.release));
  }

  /** As the value of a variable is rendered. */
  evaluate(text: string, place: Place, syntax = this.project.syntax.value): Value {
    const prepared = prepare(text, syntax, this.release, place);
    if (!prepared.hasTags) return text;
    if (this.release === "2.20") return nativeValue(this.run(prepared, place), prepared);
    const name = prepared.loneVariable;
    const written = name === undefined ? undefined : this.variables.written(name);
    // 2.16 keeps the type of a number, a bool or None only in this one form.
    if (name && (written === null || ["bigint", "number", "boolean"].includes(typeof written))) {
      return peek(this.variables.view(name) ?? null);
    }
    return evaluatedValue(this.run(prepared, place, !prepared.template.mutates), prepared);
  }

  /** Only a way to the file system, which may differ from project to project. */
  get baseDir(): string {
    markUncacheable();
    return this.project.baseDir;
  }

  resolve(name: string, fresh: boolean): Cell | undefined {
    // Asked each time, as the first view may have noted a need for only one path of the variable.
    const view = this.variables.resolve(name);
    return fresh || view === undefined ? view : this.firstView(name, view);
  }

  tryResolveAlong(path: VariablePath): Value | undefined {
    const view = this.variables.tryResolveAlong(path);
    return view === undefined ? undefined : peek(this.firstView(path.name, view));
  }

  /** Within a render, a variable is one object. */
  private firstView(name: string, view: Cell): Cell {
    this.views ??= new Map();
    const known = this.views.get(name);
    if (known !== undefined) return known;
    this.views.set(name, view);
    return view;
  }

  tryScalar(path: VariablePath): Value | undefined {
    return this.variables.tryScalar(path);
  }

  share(piece: Shareable, frame: Frame, identity: object): Value {
    return this.variables.rendered.ofPiece(piece, frame, identity);
  }

  global(name: string): Value | undefined {
    return findGlobal(name, this);
  }

  explainMissing(name: string): Explanation {
    return this.variables.explainMissing(name);
  }

  override applyFilter(name: string, input: Value, args?: readonly Value[], keywords?: Keywords): Value {
    const traits = traitsOf(name);
    if (traits.isUnsteady) markUncacheable();
    if (this.release === "2.20") {
      // To its `default`, what `a if false` gives is not undefined.
      const given = input === BLANK && /(^|\.)d(efault)?$/.test(name) ? "" : input;
      return unrolled(super.applyFilter(name, given, args, keywords));
    }
    if (typeof input === "string" && traits.namesType) {
      return isSerialized(input) ? "NativeJinjaText" : stringClass(input, this.variables);
    }
    const result = super.applyFilter(name, input, args, keywords);
    const text = result instanceof Sealed && result.about.spans ? result.openQuietly() : result;
    if (typeof text !== "string") return result;
    if (traits.serializes) noteSerialized(text);
    else if (result === input && !this.find("filter", name).sealed) serialized.texts?.delete(result);
    return result;
  }

  override applyTest(name: string, input: Value, args?: readonly Value[], keywords?: Keywords): Value {
    const isVault = this.release === "2.16" && input instanceof Sealed && input.about.ciphertext !== undefined;
    if (!isVault || !/(^|\.)(string|mapping|boolean)$/.test(name)) return super.applyTest(name, input, args, keywords);
    // To 2.16 a vault value is no string until a variable's template has printed it, and then it may be a dict.
    return input.about.aliased ? super.applyTest(name, input.openQuietly(), args, keywords) : false;
  }

  load(name: string, from: Source): Source | undefined {
    if (name.split("/").includes("..") || name.includes("\0")) return undefined;
    const folders = [...this.searchPath, ...(currentFile.path === undefined ? [] : [dirname(currentFile.path)])];
    currentFile.reads++;
    const path = folders.flatMap((folder) => [join(folder, "templates", name), join(folder, name)]).find(isFile);
    if (path === undefined) return undefined;
    const file = this.project.readFile(path);
    const syntax = withSettings({ ...from.template.syntax, rawStrings: false }, [], this.release);
    return { template: prepare(file.text, syntax, this.release, file, true).template, place: file };
  }

  copy(value: Value): Value {
    return copyOf(value);
  }

  get searchPath(): readonly string[] {
    return [...(this.variables.search?.folders ?? []), this.baseDir];
  }

  get subfolder(): string | undefined {
    return this.variables.search?.subfolder;
  }

  allows(lookup: string): boolean {
    return this.variables.mode !== "probe" && (this.project.options.allowLookups?.includes(lookup) ?? false);
  }

  variable(name: string): Value | undefined {
    return tolerantly((variables) => {
      const cell = variables.resolve(name);
      return cell === undefined ? undefined : peek(cell);
    }, this.variables);
  }

  variableNames(): string[] {
    return this.variables.names();
  }

  renderValue(text: string): Value {
    if (!holdsJinja(text)) return text;
    const place = { ...EMBEDDED, secret: taint.raised };
    return unseal(apartFromCaller(() => new Render(this.variables).evaluate(text, place)));
  }

  renderFile(path: string, { variables, syntax = new Map(), convertData = true }: TemplateSettings = {}): Value {
    const file = this.project.readFile(path);
    const render = new Render(variables?.size ? this.variables.withOverrides(variables) : this.variables);
    const settings = withSettings(this.project.syntax.file, syntax, this.release);
    const run = (): Value =>
      this.release === "2.16" && !convertData
        ? textValue(render.print(file.text, file, settings))
        : render.evaluate(file.text, file, settings);
    taint.raised ||= file.secret ?? false;
    return apartFromCaller(() => whileRendering(path, run));
  }

  readFile(path: string): string {
    const file = this.project.readFile(path);
    taint.raised ||= file.secret ?? false;
    return file.text;
  }

  matchHosts(pattern: string): string[] {
    const { hosts } = this.project;
    return hosts.match?.(pattern) ?? fail("matching hosts needs an inventory");
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
