// Finds the objects of a revision that were changed or deleted by hand.

import { tryParseFieldPath } from "../../core/json-path.ts";
import type { JsonObject, Path } from "../../core/secret.ts";
import type { Policy } from "../../helm/commands.ts";
import { manifestOf } from "../../helm/history.ts";
import { isClientSide, type ReleaseRecord } from "../../helm/storage/store.ts";
import { hasStatus } from "../../kube/client.ts";
import { managersOf } from "../../kube/fields.ts";
import { type KubeObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { ownerOf, type Pair, type Scope, tryObject, withHelmMarks } from "../../kube/objects.ts";
import { freshReader, listingReader } from "../../kube/reader.ts";
import type { IgnoredField } from "../../model/release.ts";
import { NelmAnnotations, type NelmPolicy } from "../nelm/annotations.ts";
import { type Autoscaling, findAutoscaling } from "./autoscaler.ts";
import { type CompareRules, type Comparison, compare } from "./compare.ts";
import { isKubectl, removalOf } from "./manual-changes.ts";

export interface DriftRules extends Omit<CompareRules, "isIgnored" | "isDropped">, NelmPolicy {
  readonly ignoreDrift?: readonly IgnoredField[];
  /** The lists that this run has already read will do. */
  readonly mayUseLists?: boolean;
}

/** A live object that has been compared. Its `written` side bears Helm's marks. */
export interface Compared extends Pair, Comparison {
  readonly autoscaling: Autoscaling;
}

/** What has become of the objects of a revision. Those that another release has taken over are left out. */
export interface Survey {
  readonly present: readonly Compared[];
  readonly changed: readonly Compared[];
  readonly deleted: readonly KubeObject[];
  /** These asked to be removed once they had finished. */
  readonly expired: readonly KubeObject[];
  readonly forbidden: readonly KubeObject[];
  /** These lack a field, and only a dry run could say whether they ever had it. */
  readonly doubtful: readonly KubeObject[];
}

/** Whatever gives a webhook its certificate also switches it on, and AKS keeps its own namespaces out of every webhook. */
function webhookPaths(live: KubeObject): string[] {
  if (!live.kind.endsWith("WebhookConfiguration")) return [];
  const holds = (manager: JsonObject, field: string): boolean =>
    JSON.stringify(manager.fieldsV1).includes(`"f:${field}"`);
  const others = managersOf(live).filter(({ manager }) => manager !== "helm");
  const setOnlyBy = (field: string, isTrusted: (manager: JsonObject) => boolean): string[] => {
    const setters = others.filter((each) => holds(each, field));
    return setters.length > 0 && setters.every(isTrusted) ? [`webhooks[*].${field}`] : [];
  };
  return [
    ...setOnlyBy("failurePolicy", (each) => !isKubectl(each) && holds(each, "caBundle")),
    ...setOnlyBy("namespaceSelector", ({ manager }) => manager === "admissionsenforcer"),
  ];
}

function ignoredIn(
  { written: object, live }: Pair,
  rules: DriftRules,
  autoscaling: Autoscaling,
): CompareRules["isIgnored"] {
  const { kind, metadata } = object;
  const own = (rules.ignoreDrift ?? []).filter(
    (each) => each.kind.toLowerCase() === kind.toLowerCase() && (each.name ?? metadata.name) === metadata.name,
  );
  const paths = [
    ...own.map(({ path }) => path),
    ...webhookPaths(live),
    ...(autoscaling ? ["spec.replicas"] : []),
    ...(kind === "ClusterRole" && object.aggregationRule ? ["rules"] : []),
  ];
  const tests = paths.flatMap((path) => tryParseFieldPath(path) ?? []);
  return (path) => {
    const spellings = kind === "Secret" && path[0] === "stringData" ? [path, ["data", ...path.slice(1)]] : [path];
    return tests.some((test) => spellings.some(test));
  };
}

/** Gives the object as the server would keep it, or why it does not say. */
async function tryMerge(scope: Scope, body: KubeObject): Promise<KubeObject | "forbidden" | undefined> {
  const query = { fieldManager: "helm", dryRun: "All" };
  return tryObject(scope, body, { method: "PATCH", type: "merge", body, query }).catch((error: unknown) => {
    if (!hasStatus(error, 400, 403, 422)) throw error;
    return hasStatus(error, 403) ? "forbidden" : undefined;
  });
}

async function compareLive(scope: Scope, pair: Pair, rules: DriftRules): Promise<Compared> {
  const autoscaling = await findAutoscaling(scope, pair, !rules.mayUseLists);
  const all = { ...rules, isIgnored: ignoredIn(pair, rules, autoscaling) };
  const first = compare(pair, all);
  const merged = first.isDoubtful && (rules.isMasked ? "forbidden" : await tryMerge(scope, pair.written));
  if (!merged) return { ...pair, ...first, autoscaling, isDoubtful: false };
  const isDropped = (path: Path): boolean => merged === "forbidden" || valueAt(merged, ...path) === undefined;
  return { ...pair, ...compare(pair, { ...all, isDropped }), autoscaling, isDoubtful: merged === "forbidden" };
}

export async function survey(scope: Scope, objects: readonly KubeObject[], rules: DriftRules): Promise<Survey> {
  const read = rules.mayUseLists ? listingReader(scope) : freshReader(scope);
  // When a chart has an object twice, the last one counts.
  const distinct = new Map(objects.map((object) => [objectKey(object, scope.namespace), object]));
  const looks = [...distinct.values()].map(async (object) => {
    const live = await read(object).catch((error) => (hasStatus(error, 403) ? "forbidden" : Promise.reject(error)));
    if (live === "forbidden") return { object, fate: "forbidden" };
    const nelm = new NelmAnnotations(object, rules);
    if (nelm.skipsWrite(live !== undefined)) return { object, fate: "left alone" };
    const mayExpire =
      valueAt(object, "spec", "ttlSecondsAfterFinished") !== undefined ||
      nelm.deletes("succeeded") ||
      (nelm.mayFail && nelm.deletes("failed"));
    if (!live) return { object, fate: mayExpire ? "expired" : "deleted" };
    if (ownerOf(scope, live) === "another") return { object, fate: "taken" };
    return { object, compared: await compareLive(scope, { written: withHelmMarks(scope, object), live }, rules) };
  });
  const found = await Promise.all(looks);
  const withFate = (fate: string): KubeObject[] =>
    found.filter((each) => each.fate === fate).map(({ object }) => object);
  const present = found.flatMap(({ compared }) => compared ?? []);
  return {
    present,
    changed: present.filter(({ drifted }) => drifted.length > 0),
    deleted: rules.isUnsettled ? [] : withFate("deleted"),
    expired: withFate("expired"),
    forbidden: withFate("forbidden"),
    doubtful: present.filter(({ isDoubtful }) => isDoubtful).map(({ written }) => written),
  };
}

export const hasDrift = ({ changed, deleted }: Survey): boolean => changed.length + deleted.length > 0;

interface Deployed {
  readonly connection: Scope;
  readonly release: Policy;
}

/** Compares a revision's objects with the cluster's as they are right now. Keys that were added by hand are no drift. */
export function surveyRevision({ connection, release }: Deployed, record: ReleaseRecord): Promise<Survey> {
  const rules = { ...release, removal: removalOf(release), clientSide: isClientSide(record) };
  return survey(connection, manifestOf(record), rules);
}
