// What a Pulumi program may read of a release.
import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { isOutOfReach, tryOpenConnection } from "../../helm/connection.ts";
import { lastGood } from "../../helm/history.ts";
import { decodeRecord } from "../../helm/storage/store.ts";
import { objectKey, objectsOfRelease, valueAt } from "../../kube/manifest.ts";
import { ownerOf, tryObject } from "../../kube/objects.ts";
import { PLACEHOLDERS } from "../../model/from-program.ts";
import type { HandlerContext, LiveObject, ObjectName, Snapshot } from "../../model/handler.ts";
import { HelmError } from "../../model/helm-error.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { VARIES } from "../preview/mask.ts";
import { isSchemaError } from "../preview/schema-error.ts";
import { addressOf, type ReleaseState, reachRecorded } from "./state.ts";

export const namespaceOf = (release: PlannedRelease, { kube }: HandlerContext): string | undefined =>
  release.namespaceName ?? tryOpenConnection(addressOf(release), kube)?.namespace;

async function findObject(
  state: ReleaseState,
  wanted: ObjectName,
  applied: Snapshot,
  context: HandlerContext,
): Promise<LiveObject> {
  const connection = await reachRecorded(state, context.kube);
  const record = lastGood(await connection.store.records());
  const owned = record ? objectsOfRelease(decodeRecord(record)) : [];
  const { kind, name, namespace = state.namespace } = wanted;
  const found = owned.find(
    ({ body }) =>
      body.kind === kind && body.metadata.name === name && (body.metadata.namespace || state.namespace) === namespace,
  );
  if (!found) {
    const others = Object.keys(applied).filter((key) => key.startsWith(`${kind}/`));
    const names = others.map((key) => key.slice(key.lastIndexOf("/") + 1));
    throw new SpecwaveError({ message: `it owns no ${kind} "${name}"`, hint: didYouMean(name, names) });
  }
  const live = await tryObject(connection, found.body);
  if (!live) throw new SpecwaveError(`its ${kind} "${name}" is not in the cluster`);
  if (ownerOf(connection, live) === "another")
    throw new SpecwaveError(`its ${kind} "${name}" now belongs to another release`);
  const shown = applied[objectKey(live, state.namespace) + (found.role === "hook" ? " (hook)" : "")];
  const { managedFields: _, ...metadata } = live.metadata;
  // An entry that is not there has a secret in its name.
  const isSecret = kind === "Secret" || shown === undefined || shown.includes("[secret") || shown.includes(VARIES);
  return { object: { ...live, metadata }, isSecret };
}

/** It gives nothing when the cluster is out of reach, which a preview can do without. */
export async function readObject(
  state: ReleaseState,
  wanted: ObjectName,
  applied: Snapshot,
  context: HandlerContext,
): Promise<LiveObject | undefined> {
  try {
    return await findObject(state, wanted, applied, context);
  } catch (error) {
    if (!isOutOfReach(error) || !context.options.isPreview) throw error;
    context.note(`${error.problems[0]?.message}; its ${wanted.kind} "${wanted.name}" counts as unknown`);
    return undefined;
  }
}

/** Whether the chart's schema refuses a value that is known. */
export function failsWhateverIsUnknown({ values }: PlannedRelease, error: unknown): boolean {
  if (!(error instanceof HelmError) || !isSchemaError(error.output)) return false;
  return [...error.output.matchAll(/^- at '(.*?)': (.*)/gm)].some(([, pointer = "", message = ""]) => {
    if (/^(additional propert|missing propert)/.test(message)) return true;
    const value = valueAt(values.json, ...pointer.split("/").slice(1));
    return value !== undefined && !isPlainObject(value) && !JSON.stringify(value).includes(PLACEHOLDERS.text);
  });
}
