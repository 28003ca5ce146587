import { problemsOf, SpecwaveError } from "../../core/errors.ts";
import { helmRollback, type Policy, type Rollback } from "../../helm/commands.ts";
import {
  announceRollback,
  currentLife,
  lastGood,
  manifestOf,
  ownershipOf,
  relabel,
  revisionLabels,
} from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import {
  deleteLeftovers,
  dropOldSecretKeys,
  prepareObjects,
  shieldFromPruning,
  touchedObjects,
} from "../../helm/upkeep.ts";
import { type HandlerContext, PartialFailure, type View } from "../handler.ts";
import { recordedView } from "./inspect.ts";
import { settledRecords } from "./recover.ts";
import { recordedScrubber } from "./scrub.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { describeAwaited, runStep, type Step } from "./steps.ts";
import { chartLabel } from "./wanted.ts";

/** The newest record, which the Helm command that just ended has written. */
export async function newestRecord({ site }: Pick<Step, "site">): Promise<ReleaseRecord> {
  const record = (await site.store.records()).at(-1);
  if (!record) throw new SpecwaveError(`${site.name} was uninstalled while we were deploying it`);
  return record;
}

/** Makes a new revision with the very bytes of an earlier one. It needs no chart and renders nothing. */
export async function restore(step: Step, policy: Policy, to: Rollback): Promise<ReleaseRecord> {
  const { site, context } = step;
  const records = await site.store.records();
  const before = touchedObjects(site, records);
  await prepareObjects(site, records, policy);
  const after = records.filter(({ revision }) => revision === to.revision).flatMap(manifestOf);
  if (policy.deletePropagation === "Orphan") await shieldFromPruning(site, { before, after });
  await announceRollback(site.store, await newestRecord(step));
  await runStep(step, async (signal) => {
    await helmRollback(site, policy, to, signal);
    const made = await newestRecord(step);
    await relabel(site.store, made, revisionLabels(made.revision, context.actor));
    await deleteLeftovers(site, { before, after }, policy);
    await dropOldSecretKeys(site, { before, after });
    const awaited = to.wait ? describeAwaited(site, made) : [];
    return [`revision ${made.revision}, a copy of ${to.revision}`, ...awaited].join(", ");
  });
  return newestRecord(step);
}

/** The last good revision before the newest. A repair is a copy, and going back to its original would undo nothing. */
function previousRevision(records: readonly ReleaseRecord[]): ReleaseRecord | undefined {
  const [latest, earlier] = [records.at(-1), records.slice(0, -1)];
  if (latest?.status !== "deployed") return lastGood(earlier);
  const { manifest } = decodeRecord(latest);
  return lastGood(earlier.filter((record) => decodeRecord(record).manifest !== manifest)) ?? lastGood(earlier);
}

function chooseRevision(name: string, records: readonly ReleaseRecord[], to: number | undefined): ReleaseRecord {
  const chosen = to === undefined ? previousRevision(records) : records.find(({ revision }) => revision === to);
  if (chosen) return chosen;
  const kept = records.map(({ revision }) => revision).join(", ");
  throw new SpecwaveError({
    message: to === undefined ? `${name} has no earlier revision to go back to` : `${name} has no revision ${to}`,
    hint: kept ? `its history holds: ${kept}` : undefined,
  });
}

export async function rollback(
  state: ReleaseState,
  to: number | undefined,
  context: HandlerContext,
  applied: View = {},
): Promise<{ state: ReleaseState; view: View }> {
  const site = await reachRecorded(state);
  const found = currentLife(await site.store.records());
  const { revision } = chooseRevision(state.name, found, to);
  if (ownershipOf(found, context.owner) === "another stack") {
    throw new SpecwaveError(`${state.name} now belongs to another stack`);
  }
  const records = await settledRecords(site, state.timeoutSeconds, context);
  const step: Step = { name: "rollback", site, context, scrubber: () => recordedScrubber(state, records) };
  const made = await restore(step, state, { revision, hooks: true, wait: true }).catch((error: unknown) => {
    throw new PartialFailure(problemsOf(error), { ...state, inputs: undefined, owed: ["its rollback failed"] });
  });
  const owed = [`it was rolled back to revision ${revision}`];
  return {
    state: { ...state, revision: made.revision, chart: chartLabel(made), inputs: undefined, owed },
    view: recordedView(state, made, applied, context),
  };
}
