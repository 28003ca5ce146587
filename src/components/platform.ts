import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import { normalizeIdentity } from "../graph/identity.ts";
import type { StackConfig } from "../model/config.ts";
import type { Plan } from "../model/plan.ts";
import { findProgramRoot } from "../model/program.ts";
import { PLATFORM_TYPE } from "../model/resource.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { StackFunction } from "../plan/stack-types.ts";
import { listCharts, loadProgramStack, open } from "./build.ts";
import { callSiteOf } from "./call-site.ts";
import { asRunError, DeferredComponent } from "./deferred.ts";
import { type PlanInPlace, type Registrations, registerPlan } from "./plan.ts";
import { list, tryGetProgramInput } from "./program-input.ts";
import { publicArguments } from "./public-args.ts";
import { requireDeployed } from "./removals.ts";
import { link, type Registration, releaseResults, serviceResults, taskResults } from "./results.ts";
import type { ReleaseResults, ServiceResults, TaskResults } from "./types.ts";
import { programFolders } from "./unit.ts";

/** A Platform's resource options, and its stack's inputs. */
export interface PlatformOptions extends pulumi.ComponentResourceOptions {
  /** What the stack's function reads as `inputs`. Only the units that read one wait for it. */
  readonly inputs?: Readonly<Record<string, pulumi.Input<unknown>>> | undefined;
}

async function readSavedPlan(planDir: string, root: string): Promise<Plan> {
  const plan = await (await import("../plan/saved.ts")).readPlan(planDir, { root });
  if (plan.stack === pulumi.getStack()) return plan;
  throw new SpecwaveError(`SPECWAVE_PLAN names a plan of the stack ${plan.stack}, not of ${pulumi.getStack()}`);
}

async function findPlan(written: unknown, inputs: PlatformOptions["inputs"] = {}, at: Origin): Promise<PlanInPlace> {
  const input = await tryGetProgramInput();
  const root = findProgramRoot(process.cwd());
  const saved = input ? input.planDir : process.env.SPECWAVE_PLAN && resolve(root, process.env.SPECWAVE_PLAN);
  const place = { folders: { ...programFolders(), plan: saved || undefined }, unselected: input, at };
  if (input?.plan && (saved || !written)) return { ...place, plan: input.plan };
  if (saved) return { ...place, plan: await readSavedPlan(saved, root) };
  const stack = await loadProgramStack(written, at);
  if (stack.inputs)
    return {
      ...place,
      ...(await (await import("./platform-inputs.ts")).planWithInputs({ ...stack, inputs: stack.inputs }, inputs)),
    };
  const opened = await open(stack);
  await listCharts(opened);
  return { ...place, plan: await (await import("../plan/build.ts")).planOfUnits(opened, opened.units) };
}

/**
 * A whole stack inside a Pulumi program. Nothing is registered unless all of it builds.
 * @example new Platform("platform"); // stacks/<the Pulumi stack's name>.ts or .yml
 * @example new Platform("platform", undefined, { inputs: { dbHost: database.address } });
 */
export class Platform extends DeferredComponent {
  readonly #find: () => Promise<PlanInPlace>;
  #units: Promise<Registrations> | undefined;

  constructor(name: string, stack?: StackConfig | StackFunction, { inputs, ...options }: PlatformOptions = {}) {
    const { at } = callSiteOf(new.target);
    const args = typeof stack === "object" ? publicArguments(stack) : {};
    super(PLATFORM_TYPE, name, args, options, { at, refuses: ["ignoreChanges"] });
    this.#find = () => findPlan(stack, inputs, at);
  }

  /** One of its releases, by its identity in the stack. */
  release(identity: string): ReleaseResults {
    const id = normalizeIdentity(identity);
    const [reference, registration] = this.#refer(`release:${id}`, this.release);
    return Object.assign(releaseResults(reference, id, registration), reference);
  }

  /** One of its services, by name. */
  service(name: string): ServiceResults {
    const [reference, registration] = this.#refer(`service:${name}`, this.service);
    return Object.assign(serviceResults(reference, registration), reference);
  }

  /** One of its tasks, by name. */
  task(name: string): TaskResults {
    const [reference, registration] = this.#refer(`task:${name}`, this.task);
    return Object.assign(taskResults(reference, reference.unit, registration), reference);
  }

  #refer(unit: UnitKey, caller: object): [{ readonly unit: UnitKey }, Registration] {
    const { at } = callSiteOf(caller);
    const found = this.#register().then((units) => {
      if (units.has(unit)) return units.get(unit);
      const others = [...units.keys()].map(describeKey);
      throw new SpecwaveError({
        at,
        message: `the Platform has no ${describeKey(unit)}`,
        hint: didYouMean(describeKey(unit), others),
      });
    });
    // A misspelt name ends the program, whether or not anything waits for the unit.
    void found.catch(asRunError);
    const registration = (): typeof found => found;
    return [link({ unit }, registration), registration];
  }

  #register(): Promise<Registrations> {
    this.#units ??= (async () => {
      await this.checkOptions();
      const found = await this.#find();
      const built = found.plan.units.map((unit) => ({ ...unit, planned: unit }));
      await list({ units: [...built, ...(found.late ?? [])], groups: found.plan.groups });
      return registerPlan(found, { ...this.passed, parent: this });
    })();
    return this.#units;
  }

  protected async addChildren(): Promise<void> {
    const units = await Promise.all((await this.#register()).values());
    // This is not awaited, since what depends on the component must not fail with it.
    void requireDeployed(units.flatMap((unit) => unit ?? []));
  }
}
