// Shows a deployed revision when there is no chart to render, masked the way that an earlier snapshot is.
import { actorOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { objectsOfRelease } from "../../kube/manifest.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import { entriesLike, fromEntries } from "../preview/entries.ts";
import { mayHaveLookedUp } from "../preview/lookups.ts";
import type { LikeOptions } from "../preview/mask.ts";
import { madeOfWordsIn } from "../preview/words.ts";
import type { ReleaseState } from "./state.ts";
import { CHART_ENTRY, chartLabel, NAMESPACE_ENTRY } from "./wanted.ts";

export const crdKey = (name: string): string => `CustomResourceDefinition/${name}`;

/** Nobody watched the render of a revision that something else made, so it may hold a Secret that its chart looked up. */
export const mayHoldLookedUp = (record: ReleaseRecord): boolean =>
  !actorOf(record) && mayHaveLookedUp(decodeRecord(record));

export function maskOptions(
  { hadSecrets, name, namespace }: Pick<ReleaseState, "hadSecrets" | "name" | "namespace">,
  applied: Snapshot,
  context: HandlerContext,
): LikeOptions {
  const isPublic = madeOfWordsIn(() => [name, namespace, ...Object.values(applied)]);
  return { hide: context.standIn, isPublic, guarded: hadSecrets };
}

export const shownObjects = ({ [NAMESPACE_ENTRY]: _, ...applied }: Snapshot): ReturnType<typeof fromEntries> =>
  fromEntries(applied);

/** What no revision holds, which is the namespace and the CRDs of `crds/`, is kept from `applied`. */
export function recordedSnapshot(
  state: ReleaseState,
  record: ReleaseRecord,
  applied: Snapshot,
  context: HandlerContext,
): Snapshot {
  const outside = [NAMESPACE_ENTRY, ...Object.keys(state.crds).map(crdKey)];
  const objects = objectsOfRelease(decodeRecord(record));
  const options = maskOptions({ ...state, hadSecrets: state.hadSecrets || mayHoldLookedUp(record) }, applied, context);
  return {
    ...(CHART_ENTRY in applied && { [CHART_ENTRY]: `${chartLabel(record)}\n` }),
    ...Object.fromEntries(Object.entries(applied).filter(([key]) => outside.includes(key))),
    ...entriesLike(objects, shownObjects(applied), state.namespace, options),
  };
}
