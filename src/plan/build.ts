import { mapAt } from "../core/data.ts";
import { Gatherer, type Problem, SpecwaveError } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { type DeclaredUnit, linkUnits } from "../graph/edges.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { loadCatalog } from "../specs/build/catalog.ts";
import { type OpenServices, openServices, type ServicesOptions } from "../specs/build/open.ts";
import { FileRegister } from "../specs/build/shared-files.ts";
import { buildTask } from "../tasks/build.ts";
import { declareStack } from "./declare.ts";
import type { Override, Setting } from "./overrides.ts";
import type { ReleaseBuilder } from "./releases.ts";
import { locator, type Stack } from "./stack.ts";

/** How services render: vault passwords, extra vars and so on. */
export interface BuildOptions extends Omit<ServicesOptions, "root" | "config" | "at"> {
  /** Each is `UNIT:PATH=VALUE`, for a release's values. */
  readonly set?: readonly string[];
  /** The same, once they have been looked up among all the releases of a program. Some may be for other stacks of it. */
  readonly settings?: readonly Setting[];
  /** The charts are about to be locked anew. */
  readonly ignoresLock?: boolean;
}

/** A checked stack and its graph. Nothing is rendered until a unit is built. */
export interface OpenStack {
  readonly stack: Stack;
  readonly project?: string;
  /** Each after the units that it needs. */
  readonly units: readonly Unit[];
  readonly declared: readonly DeclaredUnit[];
  /** Unknown needs and cycles. Building a unit throws those that concern it. */
  readonly problems: readonly Problem[];
  /** Required needs of services that have no hosts here. They stop a deployment, but not a render. */
  readonly unmet: readonly Problem[];
  readonly services?: OpenServices;
  /** The releases that a helmfile wants uninstalled. */
  readonly uninstalled: readonly string[];
  build(key: UnitKey): Promise<PlannedUnit>;
}

/** What it takes to build units, of a stack or of a program. */
export interface OpenUnits extends Pick<OpenStack, "units" | "build" | "services"> {
  readonly stack: { readonly target: { readonly root: string } };
}

async function tryOpenServices(
  { data, at, target, modulesFrom }: Stack,
  options: BuildOptions,
): Promise<OpenServices | undefined> {
  const config = data.get("services");
  if (config === undefined || target.kind === "manifest") return undefined;
  const place = locator(data, at)(["services"]);
  const { root } = target;
  const importModule = async (path: string): Promise<Record<string, unknown>> =>
    (await (await import("./formats/typescript/run.ts")).runScript(path, { root, modulesFrom })).exports;
  if (config instanceof Map) return openServices({ importModule, ...options, root, config, at: place });
  throw new SpecwaveError({
    at: place,
    message: "services must be a map",
    hint: "write services: { inventory: …, specs: … }",
  });
}

async function findOverrides(
  { set = [], settings = [] }: BuildOptions,
  releases: readonly DeclaredUnit[],
): Promise<Override[]> {
  if (set.length + settings.length === 0) return [];
  const { resolveFlags, toOverride } = await import("./overrides.ts");
  return [...resolveFlags(set, releases), ...settings].map(toOverride);
}

export async function openStack(stack: Stack, options: BuildOptions = {}): Promise<OpenStack> {
  const { root } = stack.target;
  const gatherer = new Gatherer();
  const declarations = await gatherer.attemptAsync(() => declareStack(stack));
  if (!declarations) {
    const services = await gatherer.attemptAsync(() => tryOpenServices(stack, options));
    gatherer.add(services?.catalog.specs.flatMap((spec) => spec.problems) ?? []);
    throw gatherer.toError();
  }
  const services = await tryOpenServices(stack, options);
  const { project, releases, disabled, uninstalled, tasks } = declarations;
  const declared = [...releases, ...(services?.declared ?? []), ...tasks];
  const absent = (services?.absent ?? []).map((id) => keyOf({ kind: "service", id }));
  const graph = linkUnits(declared, new Set([...absent, ...disabled.map((id) => keyOf({ kind: "release", id }))]));
  const overrides = await findOverrides(options, releases);

  let builder: Promise<ReleaseBuilder> | undefined;
  async function buildBody({ kind, id }: Unit): Promise<PlannedBody | undefined> {
    if (kind === "service") return services?.build(id);
    const task = kind === "task" && tasks.find((each) => each.id === id);
    if (task)
      return buildTask(task, root, services, (config) => loadCatalog({ ...options, root, config, at: stack.at }));
    const release = releases.find((each) => each.id === id);
    // It is loaded on demand: a stack of services alone needs no Go templates, sops or charts.
    builder ??= import("./releases.ts").then(
      (module) => new module.ReleaseBuilder(stack, overrides, options.ignoresLock),
    );
    return release && (await builder).build(release);
  }

  const units = new Map(graph.units.map((unit) => [keyOf(unit), unit]));
  async function build(key: UnitKey): Promise<PlannedUnit> {
    const unit = units.get(key);
    const problems = graph.problems.get(key) ?? [];
    const body = await (unit && buildBody(unit))?.catch((error: unknown) => {
      // Alone, an error keeps its class: callers tell a wrong vault password by it.
      throw problems.length > 0 && error instanceof SpecwaveError
        ? new SpecwaveError([...problems, ...error.problems])
        : error;
    });
    if (!unit || !body) throw new Error(`${key} is not in the stack`);
    if (problems.length > 0) throw new SpecwaveError(problems);
    // V8 is slow to add a field after a spread.
    return Object.assign({}, body, { needs: unit.needs });
  }

  const problems = [...new Set([...graph.problems.values()].flat())];
  return { stack, project, units: graph.units, declared, problems, unmet: graph.unmet, services, uninstalled, build };
}

type PlannedBody<U = PlannedUnit> = U extends PlannedUnit ? Omit<U, "needs"> : never;

/** Builds units side by side, and throws all their problems at once. */
export async function buildUnits(open: OpenUnits, units: readonly Unit[]): Promise<PlannedUnit[]> {
  const results = await Promise.allSettled(units.map((unit) => open.build(keyOf(unit))));
  const gatherer = new Gatherer();
  const built = results.flatMap((result) => {
    if (result.status === "fulfilled") return [result.value];
    if (!(result.reason instanceof SpecwaveError)) throw result.reason;
    gatherer.add(result.reason.problems);
    return [];
  });
  const files = new FileRegister(open.services?.catalog.specs ?? []);
  for (const unit of built) if (unit.kind === "service") gatherer.add(files.add(unit));
  gatherer.throwIfAny();
  return built;
}

/** Someone who passes an image's tag with `-e` must not think it deployed. But one command may serve every stack. */
export function warnOfUnusedVars({ data }: Stack, { extraVars = [] }: BuildOptions): void {
  const hasReleases = ["releases", "manifest", "helmfile"].some((key) => data.has(key));
  const plays = [...mapAt(data, "tasks").values()].some((task) => task instanceof Map && task.has("playbook"));
  if (extraVars.length === 0 || data.has("services") || plays || !hasReleases) return;
  log.warn(
    "--extra-vars has no effect, as this stack has no services; to give a release a value, pass --set UNIT:PATH=VALUE",
  );
}

/** Renders the whole stack. A plan is never partial: what it lacks, Pulumi would remove. */
export async function buildPlan(stack: Stack, options: BuildOptions = {}): Promise<Plan> {
  refusePlaceholders(stack);
  const open = await openStack(stack, options);
  return planOfUnits(open, open.units);
}

function refusePlaceholders({ inputs, lacksSecrets, at }: Stack): void {
  if (lacksSecrets) throw new SpecwaveError({ at, message: "this stack's config has secrets, which were not opened" });
  if (!inputs) return;
  throw new SpecwaveError({
    at,
    message: `this stack reads ${inputs.names.map((name) => `inputs.${name}`).join(", ")}, which only a Pulumi program can give`,
    hint: 'pass them as `new Platform("platform", undefined, { inputs: { … } })`; such a stack has no saved plan',
  });
}

/** A plan that has only these units of the stack. */
export async function planOfUnits(open: OpenStack, wanted: readonly Unit[]): Promise<Plan> {
  const gatherer = new Gatherer();
  gatherer.add(open.unmet);
  const units = (await gatherer.attemptAsync(() => buildUnits(open, wanted))) ?? [];
  gatherer.throwIfAny();
  const { absent = [], unmatched = {}, groups = {}, portsOf } = open.services ?? {};
  const listening = units.flatMap(({ kind, id }) =>
    kind === "service" && portsOf ? [[id, portsOf(id)] as const] : [],
  );
  const ports = Object.fromEntries(listening.filter(([, each]) => Object.keys(each).length > 0));
  const uninstalled = open.uninstalled.length > 0 && { uninstalled: open.uninstalled };
  return {
    project: open.project,
    stack: open.stack.target.name,
    units,
    absent,
    unmatched,
    groups,
    ports,
    ...uninstalled,
  };
}
