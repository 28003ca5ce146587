import { type Data, type DataMap, setOrigins } from "../core/data.ts";
import type { Origin } from "../core/errors.ts";
import { resolveFrom } from "../core/files.ts";
import type { MarkedText, Path } from "../core/secret.ts";
import { TemplateError } from "../jinja/errors.ts";
import { spent } from "../jinja/limits.ts";
import type { Printed } from "../jinja/runtime/output.ts";
import { apartFromCaller } from "../jinja/runtime/secrecy.ts";
import { Passing, type Place } from "../jinja/runtime/source.ts";
import { trace } from "../jinja/runtime/trace.ts";
import { type Cell, cellsOf, peek, Sealed, unsealQuietly } from "../jinja/values/cell.ts";
import { Dict } from "../jinja/values/dict.ts";
import { str } from "../jinja/values/print.ts";
import { defined, type Value } from "../jinja/values/value.ts";
import { markUncacheable, uncacheableMarks } from "./cache/cache.ts";
import type { VariableDependency } from "./cache/dependency.ts";
import type { EngineState } from "./engine-state.ts";
import { withLabelledSecrets } from "./environment.ts";
import { type Evaluated, isOmitted, toEvaluated } from "./evaluated.ts";
import { currentFile, whileRendering } from "./render/file-variables.ts";
import { Render } from "./render/render.ts";
import { serialized } from "./render/results.ts";
import { withSettings } from "./render/templates.ts";
import { renderError } from "./report.ts";
import type { Mode } from "./variables/eager.ts";
import { Entry } from "./variables/entry.ts";
import type { LayerPair } from "./variables/layers.ts";
import { type OutputRead, outputReads, type VariableRead, variableReads } from "./variables/reads.ts";
import { Variables } from "./variables/variables.ts";
import { viewOf } from "./variables/views.ts";

export type { Evaluated } from "./evaluated.ts";
export { markTemplateText } from "./variables/entry.ts";
export type { OutputRead, VariableRead } from "./variables/reads.ts";

export interface ScopeOptions {
  /** The host whose inventory variables `layers` override. */
  readonly host?: string;
  /** Variables, the lowest layer first. They are never changed. */
  readonly layers?: readonly DataMap[];
  /** `ansible_play_hosts`. By default, the host alone. */
  readonly playHosts?: readonly string[];
  /** Lines to add to each error, such as the service and the host. */
  readonly notes?: readonly string[];
}

export interface RenderOptions {
  /** For a file, where it was asked for; for a text, where it starts. */
  readonly at?: Origin;
  /** Also say which variables each part of the output read. */
  readonly trace?: boolean;
}

/** The settings of the template module, by the names that a `#jinja2:` header gives them. */
export type SyntaxSettings = Readonly<Record<string, string | boolean>>;

export interface Rendered extends MarkedText {
  readonly reads?: readonly OutputRead[];
}

/** What some renders gave, and the variables that they read. Without `dependsOn`, they depended on more than those. */
export interface Recording<Result> {
  readonly result: Result;
  readonly dependsOn?: readonly VariableDependency[];
}

/** The variables of one host in one play, and what has been rendered from them. Failures are `RenderError`s. */
export class Scope {
  private readonly layers: LayerPair;
  private readonly lazy: Variables;
  /** For the other modes, and for traces. */
  private states: Map<string, Variables> | undefined = undefined;

  constructor(
    readonly project: EngineState,
    private readonly options: ScopeOptions,
    /** A playbook's task has its own order of precedence, and so gives all the layers itself. */
    layers: LayerPair = layersFor(project, options),
  ) {
    this.layers = layers;
    this.lazy = new Variables(project, this.layers, { mode: "lazy" });
  }

  /** As Ansible's template module renders it. A relative path starts from the engine's `baseDir`. */
  renderFile(path: string, options: RenderOptions & { readonly syntax?: SyntaxSettings } = {}): Rendered {
    const { project } = this;
    const absolute = resolveFrom(project.baseDir, path);
    return this.run(options, (variables) => {
      const file = project.readFile(absolute, options.at);
      const syntax =
        options.syntax && withSettings(project.syntax.file, Object.entries(options.syntax), project.release);
      return rendered(whileRendering(absolute, () => new Render(variables).print(file.text, file, syntax)));
    });
  }

  /** Renders a text as if it were a template file. With `secret`, the text itself is one. */
  renderText(text: string, options: RenderOptions & { readonly secret?: boolean } = {}): Rendered {
    const place: Place = { origin: () => options.at ?? { file: "<template>" }, secret: options.secret };
    return this.run(options, (variables) => rendered(new Render(variables).print(text, place)));
  }

  /** Renders data, to any depth, as if it were the value of a variable called `name`. */
  evaluate(data: Data, { at, name = "the value" }: { readonly at?: Origin; readonly name?: string } = {}): Evaluated {
    return this.evaluateUnlessOmitted(data, name, at) ?? toEvaluated(null);
  }

  /** Evaluates an expression without braces, as in `when`. A backslash in it is an escape, as it is in a file. */
  expression(text: string, at: Origin = { file: "<expression>" }): Evaluated {
    const place: Place = { origin: () => at };
    const { file } = this.project.syntax;
    return this.run({ at }, (variables) => toEvaluated(new Render(variables).evaluate(`{{ ${text} }}`, place, file)));
  }

  /** As `evaluate`, but `undefined` for what comes out as `omit`. */
  evaluateUnlessOmitted(data: Data, name: string, at: Origin | undefined): Evaluated | undefined {
    const holder: DataMap = new Map([[name, data]]);
    setOrigins(holder, () => at && { key: at, value: at });
    return this.run({ at }, (variables) => {
      const value = peek(viewOf(data, new Entry(variables, holder, name, {})));
      return isOmitted(value) ? undefined : toEvaluated(value);
    });
  }

  /** A variable or a part of one, rendered to any depth. `undefined` if there is no such entry. */
  read(
    path: Path,
    options: RenderOptions = {},
  ): (Evaluated & { readonly reads?: readonly VariableRead[] }) | undefined {
    return this.run(options, (variables) => {
      const value = follow(variables.resolve(String(path[0])), path, 1);
      if (value === undefined || isOmitted(value)) return undefined;
      const evaluated = toEvaluated(value);
      return trace.log ? { ...evaluated, reads: variableReads(trace.log) } : evaluated;
    });
  }

  /** Notes what `work` reads through this scope, so that another scope of the engine can ask whether it `fits`. */
  record<Result>(work: () => Result): Recording<Result> {
    const { lazy } = this;
    const outerDependencies = lazy.dependsOn;
    const marksBefore = uncacheableMarks() + currentFile.reads;
    const dependsOn: VariableDependency[] = [];
    lazy.dependsOn = dependsOn;
    try {
      const result = work();
      return { result, dependsOn: uncacheableMarks() + currentFile.reads === marksBefore ? dependsOn : undefined };
    } finally {
      lazy.dependsOn = outerDependencies;
      lazy.dependOnAll(dependsOn);
    }
  }

  /** Whether the same work would give the same result here. If so, it counts as having been done. */
  fits({ dependsOn }: Recording<unknown>): boolean {
    const { lazy } = this;
    if (!dependsOn || !lazy.project.isCaching || !lazy.matchesAll(dependsOn)) return false;
    lazy.dependOnAll(dependsOn);
    return !this.needsEagerRun(lazy);
  }

  private variables(mode: Mode, traced = false): Variables {
    if (mode === "lazy" && !traced) return this.lazy;
    this.states ??= new Map();
    const key = traced ? `traced ${mode}` : mode;
    let variables = this.states.get(key);
    if (!variables) {
      variables = new Variables(this.project, this.layers, { mode });
      this.states.set(key, variables);
    }
    return variables;
  }

  /**
   * Ansible 2.16 renders the whole of a variable when any of it is read, and one undefined leaf makes all of it
   * undefined. Mostly that only fails, and then we render lazily, as 2.20 does. But under `default` or `is defined` it
   * changes the output, and there the eager result counts.
   */
  private run<Result>({ at, trace: traced = false }: RenderOptions, job: (variables: Variables) => Result): Result {
    const lazy = this.variables("lazy", traced);
    let outcome = attempt(() => job(lazy), traced);
    const runsAgain = this.needsEagerRun(lazy);
    // A recording sees only what an untraced lazy run reads.
    if (runsAgain || traced) markUncacheable();
    if (runsAgain) {
      const eager = attempt(() => job(this.variables("eager", traced)), traced);
      if ("result" in eager) outcome = eager;
    }
    if ("result" in outcome) return outcome.result;
    const { error } = outcome;
    if (error instanceof Passing) throw error.error;
    const fault = error instanceof RangeError ? new TemplateError("this is too large or too deep", "limit") : error;
    throw fault instanceof TemplateError ? renderError(fault, at, this.options.notes ?? []) : fault;
  }

  private needsEagerRun(lazy: Variables): boolean {
    return lazy.tolerated.doubtful.some((name) => this.isUndefinedAsAWhole(name));
  }

  private isUndefinedAsAWhole(name: string): boolean {
    const probed = attempt(() => this.variables("probe").firstUndefinedIn(name), false);
    return "result" in probed && probed.result !== undefined;
  }
}

function layersFor(project: EngineState, options: ScopeOptions): LayerPair {
  const { host = project.options.inventory ? undefined : "localhost", layers = [] } = options;
  const play = project.layersOfPlay(layers, options.playHosts ?? (host === undefined ? [] : [host]));
  return { hostName: host, host: project.layersUnderPlay(options.host), play };
}

function attempt<Result>(job: () => Result, traced: boolean): { result: Result } | { error: unknown } {
  const outer = trace.log;
  trace.log = traced ? [] : undefined;
  if (spent.calls === 0) {
    spent.steps = 0;
    serialized.texts = undefined;
  }
  try {
    return { result: apartFromCaller(job) };
  } catch (error) {
    return { error };
  } finally {
    trace.log = outer;
  }
}

function rendered(printed: Printed): Rendered {
  const { text, secrets } = withLabelledSecrets(printed);
  return trace.log ? { text, secrets, reads: outputReads(printed.traced) } : { text, secrets };
}

/** What lies inside a secret is sealed too. */
function follow(cell: Cell | undefined, path: Path, depth: number): Value | undefined {
  if (cell === undefined) return undefined;
  const value = peek(cell);
  const step = path[depth];
  if (step === undefined) return value;
  if (value instanceof Sealed && value.isText) return undefined;
  const inner = follow(stepInto(defined(unsealQuietly(value)), step), path, depth + 1);
  return inner !== undefined && value instanceof Sealed ? Sealed.of(inner) : inner;
}

function stepInto(value: Value, step: string | number): Cell | undefined {
  if (Array.isArray(value)) return cellsOf(value)[Number(step)];
  if (!(value instanceof Dict)) return undefined;
  const cell = value.cell(String(step));
  if (cell !== undefined || !/^(-?\d|true$|false$)/i.test(String(step))) return cell;
  return value.cells().find(([key]) => str(key).toLowerCase() === String(step).toLowerCase())?.[1];
}
