// Decides what an apply must do: nothing, a repair, or a new revision.

import { isDeepStrictEqual } from "node:util";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { clusterIdentity, openConnection, type ReleaseConnection } from "../../helm/connection.ts";
import { currentLife, ownershipOf, relabel, stampOwner } from "../../helm/history.ts";
import { parseDriver } from "../../helm/storage/driver.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { hasSecrets } from "../preview/preview.ts";
import { deploy, installCrds, type ReleaseUpdate, storageLabels } from "./deploy.ts";
import { revisionInputs } from "./describe.ts";
import { hasDrift, surveyRevision } from "./drift.ts";
import { ensureNamespace } from "./namespace.ts";
import { markTouched } from "./places.ts";
import { settledRecords } from "./recover.ts";
import { uninstall } from "./remove.ts";
import { restore } from "./rollback.ts";
import { scrubberOf } from "./scrub.ts";
import { acceptState, addressOf, checkCluster, FORMAT, type ReleaseState } from "./state.ts";
import { withSyncHooks } from "./sync-hooks.ts";
import { chartOf, deployedSnapshot, type ReleaseInput, snapshotOf, wantedOf } from "./wanted.ts";

/** Under another driver Helm would find no history, and start again at revision 1 without a word. */
function checkDriver(state: ReleaseState, connection: ReleaseConnection, records: readonly ReleaseRecord[]): void {
  if (records.length > 0 || parseDriver(state.driverURL).place === connection.driver.place) return;
  throw new SpecwaveError({
    message: `the history of ${state.name} is in ${state.driverURL}, and ${connection.driver.url} has none of it`,
    hint: "change driverURL back; or move the history, or remove the release, before changing it",
  });
}

/** Whether the newest revision went through, and is what the stack asks for. */
async function isUpToDate(update: ReleaseUpdate): Promise<boolean> {
  const { records, previous, next } = update;
  const latest = records.at(-1);
  if (latest?.status !== "deployed") return false;
  if (previous) return previous.inputs === next.inputs && previous.revision === latest.revision;
  const wanted = snapshotOf(update, (await wantedOf(update)).masked);
  return isDeepStrictEqual(await deployedSnapshot(update, latest), wanted);
}

function checkConsent({ release, records, previous, context }: ReleaseUpdate, upToDate: boolean): void {
  const ownership = ownershipOf(records, context.owner);
  const isForeign = ownership === "another stack" || (ownership === "nobody" && !previous);
  if (!isForeign || currentLife(records).length === 0 || release.adopt || context.options.adopt) return;
  if (upToDate && ownership === "nobody") return;
  const whose = ownership === "nobody" ? "specwave did not deploy it" : "it belongs to another stack";
  throw new SpecwaveError({
    message: `${release.name} is installed already, and ${whose}`,
    hint: "pass --adopt, or set adopt: true, to take it over",
  });
}

async function nextState(
  release: PlannedRelease,
  connection: ReleaseConnection,
  context: HandlerContext,
): Promise<ReleaseState> {
  const { name, timeoutSeconds, historyLimit, deletePropagation, removeManualChanges, namespace } = release;
  const chart = await chartOf(release, context);
  return {
    format: FORMAT,
    name,
    namespace: connection.namespace,
    context: release.context,
    cluster: await clusterIdentity(connection),
    driverURL: connection.driver.url,
    revision: 0,
    chart: `${chart.name} ${chart.version}`,
    inputs: context.fingerprint(await revisionInputs(release, context)),
    labels: release.localLabels ? [] : Object.keys(release.labels).sort(),
    crds: {},
    namespaceMetadata: { labels: namespace.labels, annotations: namespace.annotations },
    deleteNamespace: namespace.delete,
    hadSecrets: hasSecrets({ release }),
    timeoutSeconds,
    historyLimit,
    deletePropagation,
    removeManualChanges,
    ignoreDrift: release.ignoreDrift,
    recreate: release.recreate,
    wait: release.wait,
    waitForJobs: release.waitForJobs,
    failFast: release.failFast,
    werfAnnotations: release.werfAnnotations,
    owed: [],
  };
}

/** Adds what must be encrypted, and what earlier revisions make secret. */
async function withSecrets(input: ReleaseInput, next: ReleaseState, previous?: ReleaseState): Promise<ReleaseState> {
  const isKnown = previous?.inputs === next.inputs && (previous?.hadSecrets || !hasSecrets(input));
  const wanted = isKnown ? undefined : await wantedOf(input);
  const names = new Set([...(previous?.secrets?.names ?? []), ...(wanted?.secretNames ?? [])]);
  const driverURL = input.connection?.driver.secretUrl;
  return {
    ...next,
    // While the inputs are the same, the stored snapshot may still be the one that an earlier specwave made.
    masking: previous && (previous.inputs ?? next.inputs) === next.inputs ? previous.masking : "complete",
    secrets: driverURL || names.size > 0 ? { driverURL, names: [...names] } : undefined,
    hadSecrets: next.hadSecrets || previous?.hadSecrets === true || wanted?.readsSecrets === true,
  };
}

/** Makes no revision unless objects have drifted. Those get the deployed bytes back: no hook, no new random value. */
async function keep(update: ReleaseUpdate, latest: ReleaseRecord): Promise<ReleaseState> {
  const { release, connection, previous, next, context } = update;
  await relabel(connection.store, latest, storageLabels(update));
  const state = { ...next, ...(await installCrds(update)), revision: latest.revision };
  const { refresh, stateOnly, adopt } = context.options;
  const mayTakeOver = adopt || release.adopt || ownershipOf(update.records, context.owner) !== "nobody";
  const mayRepair = previous ? refresh || previous.owed.length > 0 : mayTakeOver && !stateOnly;
  if (!mayRepair || !hasDrift(await surveyRevision(update, latest))) {
    context.event({
      step: previous ? "upgrade" : "adopt",
      outcome: "unchanged",
      detail: `revision ${latest.revision}`,
    });
    return state;
  }
  const step = { name: "repair", connection, context, scrubber: () => scrubberOf(update) } as const;
  const made = await restore(step, release, {
    revision: latest.revision,
    hooks: false,
    wait: true,
    mayDeleteData: !context.options.stateOnly,
  });
  return { ...state, revision: made.revision };
}

async function attempt(
  release: PlannedRelease,
  previous: ReleaseState | undefined,
  context: HandlerContext,
): Promise<ReleaseState> {
  const connection = openConnection(addressOf(release), context.kube);
  if (previous) {
    acceptState(previous);
    await checkCluster(previous, connection);
  }
  markTouched(connection);
  const planned = await nextState(release, connection, context);
  const records = await settledRecords(connection, release.timeoutSeconds, context);
  if (previous) checkDriver(previous, connection, records);
  const chart = await chartOf(release, context);
  const input = { release, chart, namespace: connection.namespace, connection, records, context };
  const update: ReleaseUpdate = { ...input, previous, next: await withSecrets(input, planned, previous) };
  const upToDate = await isUpToDate(update);
  checkConsent(update, upToDate);

  const latest = records.at(-1);
  const prepare = async (): Promise<void> => {
    await ensureNamespace(connection, release.namespace, context.signal);
    await stampOwner(connection.store, records, context.owner);
  };
  if (latest && upToDate) return prepare().then(() => keep(update, latest));
  return withSyncHooks(update, async () => {
    await prepare();
    if (latest?.status !== "uninstalling") return deploy(update);
    await uninstall({ connection, context, scrubber: () => scrubberOf(update) }, release);
    return deploy({ ...update, records: [] });
  });
}

/** How Helm says that someone else began a revision between our look and our write. */
const LOST_RACE = /release: already exists|another operation .* is in progress|cannot re-?use a name/;

export async function apply(
  release: PlannedRelease,
  previous: ReleaseState | undefined,
  context: HandlerContext,
): Promise<ReleaseState> {
  try {
    return await attempt(release, previous, context);
  } catch (error) {
    if (!LOST_RACE.test(messageOf(error))) throw error;
    return attempt(release, previous, context);
  }
}
