import * as pulumi from "@pulumi/pulumi";
import type { PlannedUnit } from "../model/plan.ts";
import { findProgramRoot } from "../model/program.ts";
import { resourceName, UNIT_TYPES } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";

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
  readonly namespace?: { readonly create?: unknown };
}

export interface RegisteredUnit {
  readonly key: UnitKey;
  /** Changes when the unit does. */
  readonly digest: pulumi.Output<string>;
  /** All that a dependent waits for. */
  readonly resources: readonly pulumi.Resource[];
}

/** Reads a part of the planned unit. What it returns is not secret unless it says so. */
export type Reader<Planned> = <Part>(read: (unit: Planned) => pulumi.Input<Part>) => pulumi.Output<Part>;

/** A unit's resource in specwave's provider. It has no provider version: a new one would break `--target`. */
class UnitResource extends pulumi.CustomResource {
  declare readonly __digest: pulumi.Output<string>;
}

const asList = (resources: pulumi.ResourceOptions["dependsOn"], more: readonly pulumi.Resource[]) =>
  pulumi.mergeOptions({ dependsOn: resources }, { dependsOn: [...more] }).dependsOn;

/** `planned` is the unit as JSON. The provider keeps it in memory, and stores only what is masked. */
export async function registerUnit(
  head: UnitHead,
  planned: pulumi.Input<string>,
  needs: readonly RegisteredUnit[],
  folders: Folders,
  options: pulumi.ResourceOptions,
): Promise<RegisteredUnit> {
  const name = resourceName(head.id);
  const after = head.kind === "task" ? Object.fromEntries(needs.map(({ key, digest }) => [key, digest])) : undefined;
  const resource = new UnitResource(
    UNIT_TYPES[head.kind],
    name,
    { unit: pulumi.secret(planned), after, __digest: undefined },
    {
      parent: options.parent,
      dependsOn: asList(
        options.dependsOn,
        needs.flatMap((need) => need.resources),
      ),
      protect: head.protect || undefined,
    },
  );
  const read = <Planned extends PlannedUnit, Part>(part: (unit: Planned) => pulumi.Input<Part>): pulumi.Output<Part> =>
    pulumi.unsecret(pulumi.output(planned)).apply((text) => part(JSON.parse(text))) as pulumi.Output<Part>;
  const resources: pulumi.Resource[] = [resource];
  if (head.kind === "task") {
    const { registerCommand } = await import("./command.ts");
    resources.push(registerCommand(name, read, resource.__digest, folders, { parent: resource }));
  } else if (head.engine === "kubernetes") {
    const { registerChart } = await import("./kubernetes.ts");
    resources.push(...(await registerChart(head, read, folders, resource)));
  }
  return { key: keyOf(head), digest: resource.__digest, resources };
}
