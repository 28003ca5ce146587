// Reads a stack's state, and makes a new stack.
import { existsSync } from "node:fs";
import { log } from "../../core/log.ts";
import type { UnitRecords } from "../../lifecycle/diff.ts";
import { parseUrn, WAITING } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { MESSAGES, stackPaths } from "../internals.ts";
import { readRecord, tryReadRecord } from "../provider/record.ts";
import type { Deployment, Export, StoredResource } from "./checkpoint.ts";
import { DamagedState, pulumiError, tryPulumi } from "./cli.ts";
import { mendResources } from "./integrity.ts";
import { workspaceForInit, writePrivateConfig } from "./stack-config.ts";
import { localStateFolder, type Workspace } from "./workspace.ts";

export interface StoredUnit extends UnitRecords {
  readonly resource: StoredResource;
  /** A task's command, or the objects of a release on the `kubernetes` engine. */
  readonly beneath: readonly StoredResource[];
}

export interface StackState {
  readonly resources: readonly StoredResource[];
  /** Each unit comes after those that it needs. */
  readonly units: ReadonlyMap<UnitKey, StoredUnit>;
  /** The resources that a run is working on, or was when it was killed. */
  readonly pending: readonly StoredResource[];
}

export const EMPTY_STATE: StackState = { resources: [], units: new Map(), pending: [] };

/** The deployed units that need one, and so are removed before it. */
export function dependentsOf(unit: UnitKey, { units }: StackState): UnitKey[] {
  return [...units].flatMap(([key, { deployed }]) =>
    deployed.metadata.needs.some((need) => need.unit === unit) ? key : [],
  );
}

/** The units that a run is working on, or was when it was killed. */
export const pendingUnits = ({ pending }: StackState): UnitKey[] =>
  pending.flatMap(({ urn }) => parseUrn(urn).unit ?? []);

/** The digest that such a run is applying to a unit. */
export function pendingDigest({ pending }: StackState, unit: UnitKey): string | undefined {
  const digest = pending.find(({ urn }) => parseUrn(urn).unit === unit)?.inputs?.__digest;
  return typeof digest === "string" ? digest : undefined;
}

export const isWaiting = ({ outputs }: StoredResource): boolean => outputs?.__digest === WAITING;

function toState({ resources = [], pending_operations: operations = [] }: Deployment): StackState {
  const units = new Map<UnitKey, StoredUnit>();
  const families = new Map<string | undefined, StoredResource[]>();
  for (const resource of resources.filter((each) => !each.delete && !isWaiting(each))) {
    const { unit } = parseUrn(resource.urn);
    const beneath = unit ? [] : families.get(resource.parent);
    if (!beneath) continue;
    families.set(resource.urn, beneath);
    if (!unit) beneath.push(resource);
    else {
      const [deployed, desired] = [
        readRecord(resource.outputs ?? {}, resource.inputs),
        tryReadRecord(resource.inputs ?? {}),
      ];
      units.set(unit, { resource, deployed, desired, beneath });
    }
  }
  return { resources, units, pending: operations.map(({ resource }) => resource) };
}

/** It gives nothing when the backend has no such stack. */
export async function tryExport(workspace: Workspace, flags: readonly string[] = []): Promise<Export | undefined> {
  const result = await tryPulumi(workspace, ["stack", "export", ...flags, "--stack", workspace.fullName]);
  if (result.code === 0) return JSON.parse(result.stdout);
  if (MESSAGES.noStack.test(result.stderr)) return undefined;
  throw pulumiError(workspace, result.stderr);
}

/** It gives nothing when the backend has no such stack, and it takes no lock. */
export async function tryReadState(workspace: Workspace): Promise<StackState | undefined> {
  const exported = await tryExport(workspace, ["--show-secrets"]);
  if (!exported) return undefined;
  const deployment = exported.deployment ?? {};
  const [fault] = mendResources(deployment.resources ?? []).faults;
  if (fault !== undefined) throw new DamagedState(workspace, fault);
  writePrivateConfig(workspace, deployment.secrets_providers);
  return toState(deployment);
}

function announceNewStack({ root, project, stack, env }: Workspace): void {
  if (!env.PULUMI_BACKEND_URL && existsSync(stackPaths(localStateFolder(root), project, stack).state)) {
    log.warn(`Pulumi's backend has no stack ${stack}; the one in .specwave/state is no longer used`);
  }
  const key = env.PULUMI_CONFIG_PASSPHRASE_FILE;
  if (key) log.info(`PULUMI_CONFIG_PASSPHRASE is not set, so the state's secrets are encrypted with the one in ${key}`);
}

export async function createStack(workspace: Workspace): Promise<StackState> {
  announceNewStack(workspace);
  const place = workspaceForInit(workspace);
  const { code, stderr } = await tryPulumi(place, ["stack", "init", workspace.fullName]);
  if (code === 0) {
    // A new stack is the selected one for bare `pulumi`, as if it had been made in the project's own folder.
    if (place !== workspace) await tryPulumi(workspace, ["stack", "select", workspace.fullName]);
    return EMPTY_STATE;
  }
  // Another run may have made it meanwhile.
  const theirs = MESSAGES.stackExists.test(stderr) && (await tryReadState(workspace));
  if (theirs) return theirs;
  throw pulumiError(workspace, stderr);
}

/** Where git stood during the stack's latest runs, as Pulumi noted it. The newest comes first. */
export async function readRunEnvironments(workspace: Workspace): Promise<Readonly<Record<string, string>>[]> {
  const args = ["stack", "history", "--json", "--page-size=10", "--stack", workspace.fullName];
  const { code, stdout } = await tryPulumi(workspace, args);
  const runs: { kind: string; environment?: Record<string, string> }[] = code === 0 ? JSON.parse(stdout) : [];
  return runs.filter(({ kind }) => kind === "update").map(({ environment = {} }) => environment);
}
