import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { SpecwaveError } from "../core/errors.ts";
import { type FromProgram, PLACEHOLDERS } from "../model/from-program.ts";
import type { KubeChoice } from "../model/kube.ts";
import type { DraftUnit, Plan, PlannedUnit } from "../model/plan.ts";
import { findProgramRoot, tryFindProjectFile } from "../model/program.ts";
import { DECLARE_FUNCTION, INPUT_VARIABLE, resourceName, UNIT_TYPES } from "../model/resource.ts";
import { isMember } from "../model/service.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import type { BuiltUnit } from "../plan/inputs/build.ts";
import { isKnown, unknownValue } from "../pulumi/internals.ts";
import { invokeProvider } from "./invoke.ts";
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
  readonly engine?: "helm" | "kubernetes" | "playbook";
  /** The provider keeps its record as it is. */
  readonly standIn?: boolean;
  readonly namespace?: { readonly create?: unknown };
}

/** A unit as its resource gets it: built, or as a draft while some of its values are not known. */
export type UnitContent = (
  | { readonly unit: PlannedUnit; readonly draft?: undefined }
  | { readonly unit?: undefined; readonly draft: DraftUnit }
) & {
  readonly ports?: Readonly<Record<string, number>>;
  /** Carries the dependencies of the Outputs that it was built from. */
  readonly waitsFor?: pulumi.Output<boolean>;
};

export function contentOf(
  head: Unit & UnitHead,
  built: BuiltUnit,
  given: FromProgram,
  unknown: readonly string[],
): UnitContent {
  const { kind, id, labels, needs, protect } = head;
  const program = { ...given, hidden: built.hidden.length > 0 ? built.hidden : undefined };
  const complete = (unit: PlannedUnit): PlannedUnit => ({ ...unit, needs, program });
  const [unit, twin] = [built.unit && complete(built.unit), built.twin && complete(built.twin)];
  if (unit && unknown.length === 0) return { unit, ports: built.ports };
  const engine = kind === "release" ? (head.engine ?? "helm") : head.engine;
  const ports = Object.entries(built.ports ?? {}).map(([name, port]) => [
    name,
    String(port) === PLACEHOLDERS.number ? unknownValue(pulumi) : port,
  ]);
  const draft = { kind, id, labels, needs, protect, engine, unknown, unit, twin, program };
  return { draft, ports: built.ports && Object.fromEntries(ports) };
}

export interface RegisteredUnit extends Pick<UnitHead, "engine">, Pick<UnitContent, "ports"> {
  readonly key: UnitKey;
  /** Changes when the unit does. */
  readonly digest: pulumi.Output<string>;
  /** All that a dependent waits for. */
  readonly resources: Promise<pulumi.Resource[]>;
  /** Waits for the unit to end in an update, and says whether it has outputs. One that failed halfway has some. */
  wasReached(): Promise<boolean>;
  readonly outputs: UnitResource;
  readonly program?: FromProgram;
  readonly hosts?: string[];
  readonly arePortsSecret?: boolean;
  readOutput?(): pulumi.Output<string>;
}

/** Reads a part of the planned unit. What it returns is not secret unless it says so. */
export type Reader<Planned> = <Part>(read: (unit: Planned) => pulumi.Input<Part>) => pulumi.Output<Part>;

/** A unit's resource in specwave's provider. It has no provider version: a new one would break `--target`. */
class UnitResource extends pulumi.CustomResource {
  declare readonly __digest: pulumi.Output<string>;
  declare readonly __unit: pulumi.Output<string | undefined>;
  declare readonly __secrets: pulumi.Output<string>;
  declare readonly __namespace: pulumi.Output<string | undefined>;
  declare readonly manifests: pulumi.Output<unknown>;
}

const OUTPUTS = {
  __digest: undefined,
  __unit: undefined,
  __secrets: undefined,
  __namespace: undefined,
  manifests: undefined,
};

/** What a unit's results are read from, besides its resource. */
function resultsOf({
  unit,
  draft,
  ports,
}: UnitContent): Pick<RegisteredUnit, "program" | "hosts" | "ports" | "arePortsSecret"> {
  const [built, program] = [unit ?? draft?.unit, unit?.program ?? draft?.program];
  const hosts = built?.kind === "service" ? built.hosts?.filter(isMember).map(({ name }) => name) : undefined;
  return {
    program,
    hosts,
    ports,
    arePortsSecret: Object.values(ports ?? {}).some((port) => program?.hidden?.includes(String(port))),
  };
}

/** The provider keeps the content in memory, and stores only what is masked or encrypted. */
export async function registerUnit(
  head: UnitHead,
  content: UnitContent,
  needs: readonly RegisteredUnit[],
  folders: Folders,
  options: PassedOptions & { readonly parent: pulumi.Resource },
  kube?: KubeChoice,
): Promise<RegisteredUnit> {
  const name = resourceName(head.id);
  const after = head.kind === "task" ? Object.fromEntries(needs.map(({ key, digest }) => [key, digest])) : undefined;
  const needed = Promise.all(needs.map((need) => need.resources)).then((lists) => lists.flat());
  const payload = pulumi.secret(JSON.stringify(content.draft ?? content.unit));
  const resource = new UnitResource(
    UNIT_TYPES[head.kind],
    name,
    {
      [content.draft ? "draft" : "unit"]: payload,
      waitsFor: content.waitsFor,
      after,
      standIn: head.standIn,
      ...OUTPUTS,
    },
    {
      ...options,
      dependsOn: pulumi.mergeOptions(options, { dependsOn: needed }).dependsOn,
      protect: head.protect || undefined,
    },
  );
  const results = resultsOf(content);
  function read<Planned, Part>(part: (unit: Planned) => pulumi.Input<Part>): pulumi.Output<Part> {
    // Another provider must never get a placeholder, nor a hidden value in clear.
    const ready = pulumi.output(content.unit ? true : unknownValue(pulumi));
    const guarded = results.program?.hidden ? pulumi.secret(ready) : ready;
    return guarded.apply(() => part(content.unit as Planned)) as pulumi.Output<Part>;
  }
  const unit = { key: keyOf(head), digest: resource.__digest, engine: head.engine, outputs: resource, ...results };
  if (head.engine === "kubernetes") {
    const { registerChart } = await import("./kubernetes.ts");
    const { resources } = await registerChart(
      { ...head, id: (content.unit ?? content.draft).id },
      name,
      read,
      folders,
      resource,
      { ...options, kube, cluster: results.program?.cluster },
    );
    return { ...unit, resources, wasReached: () => resources.then(() => isKnown(unit.digest)) };
  }
  if (head.kind !== "task" || head.engine === "playbook")
    return { ...unit, resources: Promise.resolve([resource]), wasReached: () => isKnown(unit.digest) };
  const { registerCommand } = await import("./command.ts");
  const trigger = pulumi
    .all([resource.__unit, unit.digest])
    .apply(([record = "{}", digest]): string => JSON.parse(record).trigger ?? digest);
  const { command, readOutput } = registerCommand(unit.key, name, read, trigger, folders, { parent: resource });
  return {
    ...unit,
    readOutput,
    resources: Promise.resolve([resource, command]),
    wasReached: () => isKnown(command.stdout),
  };
}

/** Pulumi's mocks name none by default, and a user's unit tests must still run. */
function organization(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    return "organization";
  }
}

export const stackName = (): string => [organization(), pulumi.getProject(), pulumi.getStack()].join("/");

/** Pulumi ends the run as soon as it finds no plugin, and does not say how to get it. The CLI and mocks need none. */
async function warnOfMissingPlugin(): Promise<void> {
  if (!process.env.PULUMI_CONFIG || process.env[INPUT_VARIABLE]) return;
  const file = tryFindProjectFile(programFolders().root);
  if (!file || /\bname["']?: *["']?specwave\b/.test(readFileSync(file, "utf8").replace(/^name:.*/m, ""))) return;
  await pulumi.log.warn("Pulumi.yaml has no `plugins` entry for specwave; `npx specwave init` adds it");
}

/** A deployed unit that the stack no longer has, and that this run leaves as it is. */
export type StandIn = Unit & { readonly protect: boolean };

/**
 * Tells the provider which units stay, so that a new release may take over the objects of one that does not.
 * Under bare `pulumi` it gives the units that have left the stack but are held, and refuses an older commit.
 */
export async function declareUnits(units: readonly UnitKey[], unmatched: Plan["unmatched"] = {}): Promise<StandIn[]> {
  const isPreview = pulumi.runtime.isDryRun();
  const declaration = { units, unmatched, stack: stackName(), isPreview };
  await warnOfMissingPlugin();
  const { refusal, heldBack = "[]" } = await invokeProvider(DECLARE_FUNCTION, declaration);
  if (refusal && !isPreview) throw new SpecwaveError(refusal);
  if (refusal) await pulumi.log.warn(refusal);
  return JSON.parse(heldBack);
}
