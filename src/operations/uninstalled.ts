// `helmfile sync` uninstalls a release that has `installed: false`, whoever deployed it. specwave removes only what is
// in its state, so it says which of the others are still there.
import { parseIdentity } from "../graph/identity.ts";
import { clientFor } from "../kube/client.ts";
import { resolveContext } from "../kube/config.ts";
import { namespacePath } from "../kube/objects.ts";
import type { Plan } from "../model/plan.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import type { Run } from "./run.ts";

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

async function isInstalled(id: string, run: Run): Promise<boolean> {
  const { name, namespace, context: wanted } = parseIdentity(id);
  const context = resolveContext(run.options.kube ?? {}, wanted);
  const request = { query: { labelSelector: `owner=helm,name=${name},status!=uninstalled` }, accept: METADATA_ONLY };
  const { items } = await clientFor(context).call<{ items: unknown[] | null }>(
    `${namespacePath(namespace ?? context.namespace)}/secrets`,
    request,
  );
  return Boolean(items?.length);
}

export async function warnOfUninstalled(run: Run, plan: Plan, state: StackState): Promise<void> {
  const unknown = (plan.uninstalled ?? []).filter((id) => !state.units.has(`release:${id}`));
  // A cluster that cannot be asked is reported for the releases that are on.
  const found = await Promise.all(unknown.map((id) => isInstalled(id, run).catch(() => false)));
  for (const id of unknown.filter((_, index) => found[index]))
    run.warn(
      `release ${id} has installed: false, but stays installed, as this stack never deployed it; remove it with \`helm uninstall\``,
    );
}
