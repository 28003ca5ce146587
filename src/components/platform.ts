import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { SpecwaveError } from "../core/errors.ts";
import type { KubeChoice } from "../model/kube.ts";
import type { Plan } from "../model/plan.ts";
import { findProgramRoot } from "../model/program.ts";
import { PLATFORM_TYPE } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import type { StackConfig } from "../plan/schema.ts";
import { buildConfig, buildStackFile } from "./build.ts";
import { DeferredComponent } from "./deferred.ts";
import { refuseKubernetesProvider } from "./options.ts";
import { tryGetProgramInput, type Unselected } from "./program-input.ts";
import { requireDeployed } from "./removals.ts";
import { declareUnits, type Folders, programFolders, type RegisteredUnit, registerUnit } from "./unit.ts";

interface PlanInPlace {
  readonly plan: Plan;
  readonly folders: Folders;
  readonly unselected?: Unselected;
  /** It is set for a program that runs inside the CLI, which has no input to ask for. */
  readonly kube?: KubeChoice;
}

async function readSavedPlan(planDir: string, root: string): Promise<Plan> {
  const plan = await (await import("../plan/saved.ts")).readPlan(planDir, { root });
  if (plan.stack === pulumi.getStack()) return plan;
  throw new SpecwaveError(`SPECWAVE_PLAN names a plan of the stack ${plan.stack}, not of ${pulumi.getStack()}`);
}

async function findPlan(stack: StackConfig | undefined): Promise<PlanInPlace> {
  const input = await tryGetProgramInput();
  const root = findProgramRoot(process.cwd());
  const saved = input ? input.planDir : process.env.SPECWAVE_PLAN && resolve(root, process.env.SPECWAVE_PLAN);
  const place = { folders: { ...programFolders(), plan: saved || undefined }, unselected: input };
  if (input?.plan && (saved || !stack)) return { ...place, plan: input.plan };
  if (saved) return { ...place, plan: await readSavedPlan(saved, root) };
  return { ...place, plan: await (stack ? buildConfig(stack) : buildStackFile()) };
}

/** Pulumi ignores the inputs of what it does not target, so an empty body will do for any kind of unit. */
const EMPTY_BODY = { run: "", environment: {} };

function unitsToRegister({ units }: Plan, { leftOut, retained }: Unselected): Unit[] {
  const planned = new Set(units.map(keyOf));
  return [
    ...units.filter((unit) => !leftOut.includes(keyOf(unit))),
    ...retained.filter((unit) => !planned.has(keyOf(unit))).map((unit) => ({ ...unit, ...EMPTY_BODY, standIn: true })),
  ];
}

/** Each unit waits for its own needs and for nothing else. */
async function registerPlan(
  { plan, folders, unselected, kube }: PlanInPlace,
  options: Parameters<typeof registerUnit>[4],
): Promise<RegisteredUnit[]> {
  refuseKubernetesProvider(options.parent, plan.units);
  const heldBack = await declareUnits(plan.units.map(keyOf), plan.unmatched);
  const registered = new Map<UnitKey, RegisteredUnit>();
  for (const unit of unitsToRegister(plan, unselected ?? { leftOut: [], retained: heldBack })) {
    const needs = unit.needs.flatMap((need) => registered.get(need.unit) ?? []);
    registered.set(keyOf(unit), await registerUnit(unit, JSON.stringify(unit), needs, folders, options, kube));
  }
  return [...registered.values()];
}

/**
 * A whole stack inside a Pulumi program. Nothing is registered unless all of it builds.
 * @example new Platform("platform"); // stacks/<the Pulumi stack's name>.ts or .yml
 * @example new Platform("platform", defineStack({ releases: { … } }), { dependsOn: [cluster] });
 */
export class Platform extends DeferredComponent {
  readonly #stack: StackConfig | undefined;

  constructor(name: string, stack?: StackConfig, options: pulumi.ComponentResourceOptions = {}) {
    super(PLATFORM_TYPE, name, options);
    this.#stack = stack;
  }

  protected async addChildren(): Promise<void> {
    const units = await registerPlan(await findPlan(this.#stack), { ...this.passed, parent: this });
    // This is not awaited, since what depends on the component must not fail with it.
    void requireDeployed(units);
  }
}

/** What `new Platform("platform")` registers, for a plan that is at hand: the program of a project that has none. */
export async function runPlatform(plan: PlanInPlace): Promise<void> {
  await requireDeployed(await registerPlan(plan, { parent: new pulumi.ComponentResource(PLATFORM_TYPE, "platform") }));
}
