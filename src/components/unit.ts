import * as pulumi from "@pulumi/pulumi";
import { SpecwaveError } from "../core/errors.ts";
import type { KubeChoice } from "../model/kube.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { findProgramRoot } from "../model/program.ts";
import { DECLARE_FUNCTION, resourceName, UNIT_TYPES } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { isKnown } from "../pulumi/internals.ts";
import type { PassedOptions } from "./options.ts";

/** Absolute. Other providers take paths from `program`, where Pulumi runs them. */
export interface Folders {
  readonly root: string;
  readonly program: string;
  readonly plan?: string;
}

export const programFolders = (): Folders => ({ root: findProgramRoot(process.cwd()), program: process.cwd() });

/** What must be known of a unit even while its values are not. */
export interface UnitHead extends Pick<Unit, "kind" | "id"> {
  readonly protect?: boolean;
  readonly engine?: "helm" | "kubernetes";
  /** The provider keeps its record as it is. */
  readonly standIn?: boolean;
  readonly namespace?: { readonly create?: unknown };
}

export interface RegisteredUnit {
  readonly key: UnitKey;
  /** Changes when the unit does. */
  readonly digest: pulumi.Output<string>;
  /** All that a dependent waits for. */
  readonly resources: Promise<pulumi.Resource[]>;
  /** Waits for the unit to end in an update, and says whether it has outputs. One that failed halfway has some. */
  wasReached(): Promise<boolean>;
}

/** Reads a part of the planned unit. What it returns is not secret unless it says so. */
export type Reader<Planned> = <Part>(read: (unit: Planned) => pulumi.Input<Part>) => pulumi.Output<Part>;

/** A unit's resource in specwave's provider. It has no provider version: a new one would break `--target`. */
class UnitResource extends pulumi.CustomResource {
  declare readonly __digest: pulumi.Output<string>;
  declare readonly __unit: pulumi.Output<string | undefined>;
}

/** `planned` is the unit as JSON. The provider keeps it in memory, and stores only what is masked. */
export async function registerUnit(
  head: UnitHead,
  planned: pulumi.Input<string>,
  needs: readonly RegisteredUnit[],
  folders: Folders,
  options: PassedOptions & { readonly parent: pulumi.Resource },
  kube?: KubeChoice,
): Promise<RegisteredUnit> {
  const name = resourceName(head.id);
  const after = head.kind === "task" ? Object.fromEntries(needs.map(({ key, digest }) => [key, digest])) : undefined;
  const needed = Promise.all(needs.map((need) => need.resources)).then((lists) => lists.flat());
  const resource = new UnitResource(
    UNIT_TYPES[head.kind],
    name,
    { unit: pulumi.secret(planned), after, standIn: head.standIn, __digest: undefined, __unit: undefined },
    {
      ...options,
      dependsOn: pulumi.mergeOptions(options, { dependsOn: needed }).dependsOn,
      protect: head.protect || undefined,
    },
  );
  const read = <Planned extends PlannedUnit, Part>(part: (unit: Planned) => pulumi.Input<Part>): pulumi.Output<Part> =>
    pulumi.unsecret(pulumi.output(planned)).apply((text) => part(JSON.parse(text))) as pulumi.Output<Part>;
  const unit = { key: keyOf(head), digest: resource.__digest };
  if (head.engine === "kubernetes") {
    const { registerChart } = await import("./kubernetes.ts");
    const { resources } = await registerChart(head, read, folders, resource, options, kube);
    return { ...unit, resources, wasReached: () => resources.then(() => isKnown(unit.digest)) };
  }
  if (head.kind !== "task")
    return { ...unit, resources: Promise.resolve([resource]), wasReached: () => isKnown(unit.digest) };
  const { registerCommand } = await import("./command.ts");
  const trigger = pulumi
    .all([resource.__unit, unit.digest])
    .apply(([record = "{}", digest]): string => JSON.parse(record).trigger ?? digest);
  const command = registerCommand(name, read, trigger, folders, { parent: resource });
  return { ...unit, resources: Promise.resolve([resource, command]), wasReached: () => isKnown(command.stdout) };
}

/** Pulumi's mocks name none by default, and a user's unit tests must still run. */
function organization(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    return "organization";
  }
}

/** A deployed unit that the stack no longer has, and that this run leaves as it is. */
export type StandIn = Unit & { readonly protect: boolean };

/**
 * Tells the provider which units stay, so that a new release may take over the objects of one that does not.
 * Under bare `pulumi` it gives the units that have left the stack but are held, and refuses an older commit.
 */
export async function declareUnits(units: readonly UnitKey[], unmatched: Plan["unmatched"] = {}): Promise<StandIn[]> {
  const stack = [organization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const isPreview = pulumi.runtime.isDryRun();
  const { refusal, heldBack = "[]" } = await pulumi.runtime.invoke(DECLARE_FUNCTION, {
    units,
    unmatched,
    stack,
    isPreview,
  });
  if (refusal && !isPreview) throw new SpecwaveError(refusal);
  if (refusal) await pulumi.log.warn(refusal);
  return JSON.parse(heldBack);
}
