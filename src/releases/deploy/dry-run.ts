// Asks the API server what it would make of an object, and changes nothing.
import { messageOf } from "../../core/errors.ts";
import type { Json } from "../../core/secret.ts";
import { hasStatus, statusOf } from "../../kube/client.ts";
import { type FieldPath, replaceField } from "../../kube/fields.ts";
import { isMap, type KubeObject } from "../../kube/manifest.ts";
import {
  applyAsHelm,
  type Pair,
  pathOf,
  type Scope,
  tryObject,
  withHelmMarks,
  writeFresh,
} from "../../kube/objects.ts";
import { applyOrMerge } from "./apply-method.ts";

/**
 * - `immutable`: the object as it is cannot be changed so, but a new one would be accepted.
 * - `forbidden`: this account may not ask.
 * - `unknown`: the answer depends on something that is not there yet, or the server could not give one.
 */
export type Verdict =
  | { readonly outcome: "accepted" }
  | { readonly outcome: "refused" | "immutable" | "forbidden" | "unknown"; readonly reason: string };

export interface Trial {
  readonly object: KubeObject;
  readonly live?: KubeObject;
  /** What was changed by hand in `live`, and is undone along with the apply. */
  readonly drifted?: readonly FieldPath[];
  /** Helm deletes a hook's object before it makes the next one. */
  readonly isHook?: boolean;
  readonly clientSide: boolean;
}

const ACCEPTED: Verdict = { outcome: "accepted" };
const NO_RIGHT = /cannot \w+ resource|attempting to grant RBAC permissions/;
const NOT_YET = /not found|no \w+ with name .* was found|is being terminated|failed calling webhook|dry.?run/i;
const MALFORMED = /failed to create typed patch object/;
const UNCHANGEABLE = /immutable|may not (be )?change|cannot (be )?change|Forbidden:/;

function verdictOf(error: unknown): Verdict {
  const [status, reason] = [statusOf(error), messageOf(error)];
  if (status === undefined || status === 401) throw error;
  if (status === 403 && NO_RIGHT.test(reason)) return { outcome: "forbidden", reason };
  const isRefusal =
    status === 422 || MALFORMED.test(reason) || ([400, 403, 413].includes(status) && !NOT_YET.test(reason));
  return { outcome: isRefusal ? "refused" : "unknown", reason };
}

/** The server checks an object before it finds that the name is taken, so that conflict means that the object is valid. */
async function tryCreating(scope: Scope, body: KubeObject, clientSide: boolean): Promise<Verdict> {
  const path = (await pathOf(scope, body))?.replace(/\/[^/]*$/, "") ?? "";
  const query = { fieldManager: "helm", dryRun: "All", fieldValidation: clientSide ? "Ignore" : "Strict" };
  return scope.client.call(path, { method: "POST", body, query }).then(
    () => ACCEPTED,
    (error: unknown) => (hasStatus(error, 409) ? ACCEPTED : verdictOf(error)),
  );
}

/** An object whose namespace is still to be made is tried in `default`. Only a fault of the object itself counts there. */
async function tryElsewhere(scope: Scope, object: KubeObject, clientSide: boolean): Promise<Verdict> {
  const moved = { ...object, metadata: { ...object.metadata, namespace: "default" } };
  const verdict = await tryCreating(scope, moved, clientSide);
  if (verdict.outcome !== "refused") return verdict;
  const isOwnFault = / is invalid: |cannot be handled as|strict decoding error/.test(verdict.reason);
  return isOwnFault ? verdict : { outcome: "unknown", reason: "its namespace does not exist yet" };
}

async function tryNew(scope: Scope, object: KubeObject, clientSide: boolean): Promise<Verdict> {
  const verdict = await tryCreating(scope, object, clientSide);
  const lacksNamespace = verdict.outcome === "unknown" && /^namespaces ".*" not found/.test(verdict.reason);
  return lacksNamespace ? tryElsewhere(scope, object, clientSide) : verdict;
}

function merged(base: Json | undefined, patch: Json): Json {
  if (!isMap(base) || !isMap(patch)) return patch;
  return { ...base, ...Object.fromEntries(Object.entries(patch).map(([key, item]) => [key, merged(base[key], item)])) };
}

/** A hand edit can make the apply invalid, as two ports of one name do. This tries the object with the edit undone. */
function tryRepaired(scope: Scope, pair: Pair, drifted: readonly FieldPath[]): Promise<Verdict> {
  return writeFresh(scope, pair, ({ written, live }) => {
    const undone = drifted.reduce<Json>((node, path) => replaceField(node, path, undefined), live);
    return tryObject(scope, written, { method: "PUT", body: merged(undone, written), query: { dryRun: "All" } });
  }).then(() => ACCEPTED, verdictOf);
}

export async function dryRun(scope: Scope, trial: Trial): Promise<Verdict> {
  const { live, drifted, isHook, clientSide } = trial;
  const object = withHelmMarks(scope, trial.object);
  if (!(await pathOf(scope, object))) return { outcome: "unknown", reason: "the cluster does not have its kind yet" };
  if (!live || isHook) return tryNew(scope, object, clientSide);
  const apply = clientSide ? applyOrMerge : applyAsHelm;
  let verdict = await apply(scope, object, { dryRun: true }).then(() => ACCEPTED, verdictOf);
  if (verdict.outcome === "refused" && drifted?.length && !MALFORMED.test(verdict.reason))
    verdict = await tryRepaired(scope, { written: object, live }, drifted);
  const isResized = (reason: string): boolean => live.kind === "PersistentVolumeClaim" && reason.includes("resize");
  if (verdict.outcome !== "refused" || !(UNCHANGEABLE.test(verdict.reason) || isResized(verdict.reason)))
    return verdict;
  const anew = await tryCreating(scope, object, clientSide);
  // A Service's own address and ports are taken until the old one is gone.
  const isRefused = anew.outcome === "refused" && !/already allocated|exceeded quota/.test(anew.reason);
  return isRefused ? anew : { outcome: "immutable", reason: verdict.reason };
}
