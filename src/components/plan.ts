// Registers the units of a plan.
import * as pulumi from "@pulumi/pulumi";
import type { Origin } from "../core/errors.ts";
import type { KubeChoice } from "../model/kube.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { PLATFORM_TYPE } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { refuseKubernetesProvider } from "./options.ts";
import type { LateUnit } from "./platform-inputs.ts";
import type { Unselected } from "./program-input.ts";
import { requireDeployed } from "./removals.ts";
import {
  declareUnits,
  type Folders,
  type RegisteredUnit,
  registerUnit,
  type UnitContent,
  type UnitHead,
} from "./unit.ts";

export interface PlanInPlace {
  readonly plan: Plan;
  /** The units that wait for an input, which `plan` lacks, and the order of them all. */
  readonly late?: readonly LateUnit[];
  readonly order?: readonly UnitKey[];
  readonly folders: Folders;
  readonly unselected?: Unselected;
  /** It is set for a program that runs inside the CLI, which has no input to ask for. */
  readonly kube?: KubeChoice;
  readonly at?: Origin;
}

/** Every unit of the stack. One that this run leaves out gives nothing. */
export type Registrations = ReadonlyMap<UnitKey, Promise<RegisteredUnit | undefined>>;

/** Pulumi ignores the inputs of what it does not target, so an empty body will do for any kind of unit. */
const EMPTY_BODY = { run: "", environment: {} };

/** Each unit waits for its own needs and for nothing else. */
export async function registerPlan(
  { plan, late = [], order = plan.units.map(keyOf), folders, unselected, kube, at }: PlanInPlace,
  options: Parameters<typeof registerUnit>[4],
): Promise<Registrations> {
  refuseKubernetesProvider(options.parent, [...plan.units, ...late], at);
  const heldBack = await declareUnits(order, plan.unmatched);
  const { leftOut, retained } = unselected ?? { leftOut: [], retained: heldBack };
  const registered = new Map<UnitKey, Promise<RegisteredUnit | undefined>>();

  async function register(unit: Unit & UnitHead, content: UnitContent | Promise<UnitContent>): Promise<RegisteredUnit> {
    const [ready, ...needs] = await Promise.all([content, ...unit.needs.map((need) => registered.get(need.unit))]);
    return registerUnit(
      unit,
      ready,
      needs.flatMap((need) => need ?? []),
      folders,
      options,
      kube,
    );
  }

  const units = new Map([...plan.units, ...late].map((unit) => [keyOf(unit), unit]));
  for (const key of order) {
    const unit = units.get(key);
    if (!unit || leftOut.includes(key)) registered.set(key, Promise.resolve(undefined));
    else if ("build" in unit) registered.set(key, register(unit, unit.build()));
    else registered.set(key, register(unit, { unit, ports: plan.ports?.[unit.id] ?? (plan.ports && {}) }));
  }
  for (const unit of retained.filter((each) => !units.has(keyOf(each)))) {
    const standIn = { ...unit, ...EMPTY_BODY, standIn: true };
    registered.set(keyOf(unit), register(standIn, { unit: standIn as unknown as PlannedUnit }));
  }
  return registered;
}

/** What `new Platform("platform")` registers, for a plan that is at hand: the program of a project that has none. */
export async function runPlatform(plan: PlanInPlace): Promise<void> {
  const units = await registerPlan(plan, { parent: new pulumi.ComponentResource(PLATFORM_TYPE, "platform") });
  await requireDeployed((await Promise.all(units.values())).flatMap((unit) => unit ?? []));
}
