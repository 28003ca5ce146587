import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { parseUrn } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { type Deployed, type Properties, readRecord, tryReadRecord, type Wanted } from "../provider/record.ts";
import { pulumi, pulumiError, tryPulumi } from "./cli.ts";
import { localStateFolder, type Workspace } from "./workspace.ts";

/** The fields that are used here of a resource in `pulumi stack export`. */
export interface StoredResource {
  readonly urn: string;
  readonly parent?: string;
  readonly protect?: boolean;
  readonly initErrors?: readonly string[];
  readonly inputs?: Properties;
  readonly outputs?: Properties;
  readonly dependencies?: string[];
  readonly propertyDependencies?: Record<string, string[] | null>;
}

export interface Export {
  readonly deployment?: {
    readonly resources?: readonly StoredResource[];
    readonly pending_operations?: readonly { readonly resource: StoredResource }[];
    readonly secrets_providers?: { readonly type: string; readonly state?: Record<string, string> };
  };
}

export interface StoredUnit {
  readonly resource: StoredResource;
  readonly deployed: Deployed;
  /** What the last run asked for, whether or not it came about. */
  readonly wanted: Wanted | undefined;
  /** A task's command, or the objects of a release on the `kubernetes` engine. */
  readonly beneath: readonly StoredResource[];
}

export interface StackState {
  readonly resources: readonly StoredResource[];
  /** Each after the units that it needs. */
  readonly units: ReadonlyMap<UnitKey, StoredUnit>;
  /** Resources that a run is working on, or was when it was killed. */
  readonly pending: readonly StoredResource[];
}

const EMPTY_STATE: StackState = { resources: [], units: new Map(), pending: [] };

/** The deployed units that need one, and so are removed before it. */
export function dependentsOf(unit: UnitKey, { units }: StackState): UnitKey[] {
  return [...units].flatMap(([key, { deployed }]) =>
    deployed.facts.needs.some((need) => need.unit === unit) ? key : [],
  );
}

function toState({ deployment = {} }: Export): StackState {
  const { resources = [], pending_operations: operations = [] } = deployment;
  const units = new Map<UnitKey, StoredUnit>();
  const families = new Map<string | undefined, StoredResource[]>();
  for (const resource of resources) {
    const { unit } = parseUrn(resource.urn);
    const beneath = unit ? [] : families.get(resource.parent);
    if (!beneath) continue;
    families.set(resource.urn, beneath);
    if (!unit) beneath.push(resource);
    else {
      const [deployed, wanted] = [readRecord(resource.outputs ?? {}), tryReadRecord(resource.inputs ?? {})];
      units.set(unit, { resource, deployed, wanted, beneath });
    }
  }
  return { resources, units, pending: operations.map(({ resource }) => resource) };
}

const configFile = ({ folder, stack }: Workspace): string => join(folder, `Pulumi.${stack}.yaml`);

/** A generated project is not committed, so on a new machine only the state says how its secrets are encrypted. */
function restoreSecretsProvider(workspace: Workspace, { deployment }: Export): void {
  const { salt, url, encryptedkey } = deployment?.secrets_providers?.state ?? {};
  if (!workspace.generated || !(salt ?? encryptedkey)) return;
  const config = salt ? { encryptionsalt: salt } : { secretsprovider: url, encryptedkey };
  writeAtomically(configFile(workspace), `${JSON.stringify(config)}\n`);
}

/** Nothing when the backend has no such stack. It takes no lock. */
export async function tryReadState(workspace: Workspace): Promise<StackState | undefined> {
  const result = await tryPulumi(workspace, ["stack", "export", "--show-secrets", "--stack", workspace.stack]);
  if (result.code !== 0) {
    if (/no stack named/.test(result.stderr)) return undefined;
    throw pulumiError(workspace, result.stderr);
  }
  const exported: Export = JSON.parse(result.stdout);
  restoreSecretsProvider(workspace, exported);
  return toState(exported);
}

function announceNewStack({ root, project, stack, env }: Workspace): void {
  const local = join(localStateFolder(root), ".pulumi", "stacks", project, `${stack}.json`);
  if (!env.PULUMI_BACKEND_URL && existsSync(local)) {
    log.warn(`Pulumi's backend has no stack ${stack}; the one in .specwave/state is no longer used`);
  }
  const key = env.PULUMI_CONFIG_PASSPHRASE_FILE;
  if (key) log.info(`PULUMI_CONFIG_PASSPHRASE is not set, so the state's secrets are encrypted with the one in ${key}`);
}

/** Of a stack that the backend does not have, the state is empty. */
export const readState = async (workspace: Workspace): Promise<StackState> =>
  (await tryReadState(workspace)) ?? EMPTY_STATE;

export async function createStack(workspace: Workspace): Promise<StackState> {
  if (workspace.generated) rmSync(configFile(workspace), { force: true });
  announceNewStack(workspace);
  const { code, stderr } = await tryPulumi(workspace, ["stack", "init", workspace.stack]);
  if (code === 0) return EMPTY_STATE;
  // Another run may have made it meanwhile.
  const theirs = /already exists/.test(stderr) && (await tryReadState(workspace));
  if (theirs) return theirs;
  throw pulumiError(workspace, stderr);
}

function withoutEdgesTo(removed: ReadonlySet<string>, resource: StoredResource): StoredResource {
  const kept = (urns: readonly string[] | null | undefined): string[] =>
    (urns ?? []).filter((urn) => !removed.has(urn));
  const byProperty = Object.entries(resource.propertyDependencies ?? {});
  return {
    ...resource,
    dependencies: kept(resource.dependencies),
    propertyDependencies: Object.fromEntries(byProperty.map(([name, urns]) => [name, kept(urns)])),
  };
}

/** The secrets stay encrypted on the way. */
async function rewriteResources(
  workspace: Workspace,
  rewrite: (resource: StoredResource) => StoredResource | [],
): Promise<void> {
  const stack = ["--stack", workspace.stack];
  const exported: Export = JSON.parse(await pulumi(workspace, ["stack", "export", ...stack]));
  const deployment = { ...exported.deployment, resources: exported.deployment?.resources?.flatMap(rewrite) };
  await pulumi(workspace, ["stack", "import", ...stack], { input: JSON.stringify({ ...exported, deployment }) });
}

/** Drops the edges from what stays to what is about to be removed. Pulumi knows no optional edge, and would refuse. */
export function dropEdgesTo(
  workspace: Workspace,
  removed: ReadonlySet<string>,
  from: ReadonlySet<string>,
): Promise<void> {
  return rewriteResources(workspace, (each) => (from.has(each.urn) ? withoutEdgesTo(removed, each) : each));
}

/** Takes resources out of the state, and the edges to them. Nothing real is deleted. */
export function dropResources(workspace: Workspace, removed: ReadonlySet<string>): Promise<void> {
  return rewriteResources(workspace, (each) => (removed.has(each.urn) ? [] : withoutEdgesTo(removed, each)));
}
