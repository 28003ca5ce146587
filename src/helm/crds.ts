// Helm installs a chart's `crds/` once and never upgrades them. We apply those that a new chart version changes.
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../core/hash.ts";
import { applyAsHelm, type Scope, tryObject } from "./kube/objects.ts";
import { type KubeObject, listAt, valueAt } from "./manifest.ts";

/** Digests of CRDs, by name. */
export type CrdDigests = Readonly<Record<string, string>>;

export function crdDigests(crds: readonly KubeObject[]): CrdDigests {
  const definitions = crds.filter(({ kind }) => kind === "CustomResourceDefinition");
  return Object.fromEntries(definitions.map((crd) => [crd.metadata.name, sha256(JSON.stringify(crd)).slice(0, 16)]));
}

const stub = (name: string): KubeObject => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name },
});

export async function missingCrds(scope: Scope, names: readonly string[]): Promise<string[]> {
  const found = await Promise.all(names.map((name) => tryObject(scope, stub(name))));
  return names.filter((_, index) => !found[index]);
}

async function awaitEstablished(scope: Scope, crd: KubeObject): Promise<void> {
  const isEstablished = (live: KubeObject | undefined): boolean =>
    listAt(live, "status", "conditions").some((each) => {
      return valueAt(each, "type") === "Established" && valueAt(each, "status") === "True";
    });
  // If it never is, Helm says so when it comes to use the kind.
  for (let tries = 0; tries < 240 && !isEstablished(await tryObject(scope, crd)); tries++) await sleep(250);
}

/** Applies the CRDs that are missing, or differ from those `applied` before. An unchanged one is left as it is. */
export async function updateCrds(scope: Scope, crds: readonly KubeObject[], applied: CrdDigests): Promise<void> {
  const digests = crdDigests(crds);
  const missing = await missingCrds(scope, Object.keys(digests));
  const due = crds.filter(({ metadata: { name } }) => missing.includes(name) || digests[name] !== applied[name]);
  for (const crd of due) await applyAsHelm(scope, crd);
  await Promise.all(due.map((crd) => awaitEstablished(scope, crd)));
}
