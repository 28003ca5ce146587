// A chart's `crds/`. We apply them in Helm's place: it would overwrite a live one on an install, and never upgrade one.
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../../core/hash.ts";
import type { Json } from "../../core/secret.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { hasStatus } from "../../kube/client.ts";
import { isMap, type KubeObject, listAt, parseObjects, valueAt } from "../../kube/manifest.ts";
import { applyAsHelm, isServed, type Scope, tryObject } from "../../kube/objects.ts";

/** Digests of CRDs, by name. */
export type CrdDigests = Readonly<Record<string, string>>;

const digestOf = (value: unknown): string => sha256(JSON.stringify(value)).slice(0, 16);
const isCrd = ({ kind }: KubeObject): boolean => kind === "CustomResourceDefinition";

export function crdDigests(crds: readonly KubeObject[]): CrdDigests {
  return Object.fromEntries(crds.filter(isCrd).map((crd) => [crd.metadata.name, digestOf(crd)]));
}

const stub = (name: string): KubeObject => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name },
});

/** Someone whose rights end at their namespace cannot read a CRD, but can see that its kind is served. */
async function readCrd(scope: Scope, crd: KubeObject, accept?: string): Promise<KubeObject | "unreadable" | undefined> {
  try {
    return await tryObject(scope, crd, { accept });
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return !isCrd(crd) || (await isServed(scope, crd.metadata.name)) ? "unreadable" : undefined;
  }
}

const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

export async function missingCrds(scope: Scope, names: readonly string[]): Promise<string[]> {
  const found = await Promise.all(names.map((name) => readCrd(scope, stub(name), METADATA_ONLY)));
  return names.filter((_, index) => !found[index]);
}

/** Everything that a node says, as lines that do not depend on order. Prose and what is empty say nothing. */
function factsOf(node: Json | undefined, path: string): string[] {
  if (Array.isArray(node)) {
    return node.flatMap((item, index) => factsOf(item, `${path}/${isMap(item) ? (item.name ?? index) : "-"}`));
  }
  if (!isMap(node)) return node || /\/(default|minimum|maximum)$/.test(path) ? [`${path}=${node}`] : [];
  const said = Object.entries(node).filter(([key, item]) => key !== "description" || isMap(item));
  const own = said.length === 0 && path.endsWith("/status") ? [path] : [];
  return [...own, ...said.flatMap(([key, item]) => factsOf(item, `${path}/${key}`))];
}

/** The versions are what decides which data a kind keeps. The rest has defaults, and certificates that others renew. */
const versionFacts = (crd: KubeObject): string[] => factsOf(valueAt(crd, "spec", "versions"), "");

/** Whether `outer` has every version, field and rule that `inner` has. */
export function isWithin(inner: KubeObject, outer: KubeObject): boolean {
  const known = new Set(versionFacts(outer));
  return versionFacts(inner).every((fact) => known.has(fact));
}

export const isSame = (one: KubeObject, other: KubeObject): boolean => isWithin(one, other) && isWithin(other, one);

function liveDigest(live: KubeObject): string {
  const parts = [["versions"], ["names"], ["conversion", "strategy"]];
  return digestOf(parts.map((path) => valueAt(live, "spec", ...path)));
}

export function isChangedByOthers(live: KubeObject): boolean {
  return listAt(live, "metadata", "managedFields").some((entry) => {
    return valueAt(entry, "manager") !== "helm" && valueAt(entry, "fieldsV1", "f:spec", "f:versions") !== undefined;
  });
}

/** What is known of the CRDs that a release came with. */
export interface CrdHistory {
  /** As its chart had them. Unset when the release is being adopted. */
  readonly crds?: CrdDigests;
  /** As the cluster had them when they last were the chart's. */
  readonly liveCrds?: CrdDigests;
  /** The deployed revision, if there is one. */
  readonly record?: ReleaseRecord;
}

function recordedCrds(record: ReleaseRecord): KubeObject[] {
  const files = (decodeRecord(record).chart?.files ?? []).filter(({ name }) => /^crds\/.*\.(ya?ml|json)$/.test(name));
  return files.flatMap(({ data }) => parseObjects(Buffer.from(data ?? "", "base64").toString()));
}

export interface CrdStep {
  readonly crd: KubeObject;
  readonly live?: KubeObject;
  /** `leave`: it differs from the chart's, and is someone else's. */
  readonly action: "create" | "update" | "none" | "leave" | "unreadable";
}

function actionFor(crd: KubeObject, live: KubeObject, { crds, liveCrds, record }: CrdHistory): CrdStep["action"] {
  if (!isCrd(crd)) return "none";
  const { name } = crd.metadata;
  const isEdited = crds?.[name] !== digestOf(crd);
  if (liveCrds?.[name] === liveDigest(live)) return isEdited ? "update" : "none";
  const isUnrecorded = record !== undefined && !liveCrds && isEdited && !isChangedByOthers(live);
  if (isSame(live, crd)) return isUnrecorded && crds?.[name] ? "update" : "none";
  if (!isUnrecorded) return "leave";
  const wasDeployed = crds && recordedCrds(record).some((old) => old.metadata.name === name && isSame(old, live));
  return wasDeployed || isWithin(live, crd) ? "update" : "leave";
}

/** A live CRD is updated only if it is still as this release left it, or if a plain Helm install left an older one. */
export function planCrds(scope: Scope, crds: readonly KubeObject[], history: CrdHistory): Promise<CrdStep[]> {
  const steps = crds.map(async (crd): Promise<CrdStep> => {
    const live = await readCrd(scope, crd);
    if (live === "unreadable") return { crd, action: live };
    return { crd, live, action: live ? actionFor(crd, live, history) : "create" };
  });
  return Promise.all(steps);
}

async function awaitServed(scope: Scope, crd: KubeObject): Promise<void> {
  const served = listAt(crd, "spec", "versions").filter((version) => valueAt(version, "served"));
  for (const version of served.map((each) => String(valueAt(each, "name")))) {
    // If it never is, Helm says so when it comes to use the kind.
    for (let tries = 0; tries < 600 && !(await isServed(scope, crd.metadata.name, version)); tries++) await sleep(100);
  }
}

/** Gives the `liveCrds` to remember. */
export async function applyCrds(scope: Scope, steps: readonly CrdStep[], known: CrdDigests = {}): Promise<CrdDigests> {
  const digests: Record<string, string> = {};
  const due = steps.filter(({ action }) => action === "create" || action === "update");
  for (const step of steps) {
    const { crd, live, action } = step;
    const now = due.includes(step) ? await applyAsHelm(scope, crd) : action === "none" && live;
    const digest = now ? liveDigest(now) : known[crd.metadata.name];
    if (digest && isCrd(crd)) digests[crd.metadata.name] = digest;
  }
  await Promise.all(due.filter(({ crd }) => isCrd(crd)).map(({ crd }) => awaitServed(scope, crd)));
  return digests;
}
