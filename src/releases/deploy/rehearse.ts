// Puts what an apply would change through the API server's dry run, so that a diff fails on what would be refused.

import { isDeepStrictEqual } from "node:util";
import { type Problem, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { runCache } from "../../core/scratch.ts";
import { lastGood, manifestOf } from "../../helm/history.ts";
import { sparing } from "../../helm/spare.ts";
import { decodeRecord } from "../../helm/storage/store.ts";
import { type KubeObject, type ManifestObject, objectKey, objectsOfRelease } from "../../kube/manifest.ts";
import { livePairs, type Pair, tryObject, unlessForbidden } from "../../kube/objects.ts";
import { NelmAnnotations } from "../nelm/annotations.ts";
import { needsClientSide } from "./apply-method.ts";
import { isSame } from "./crds.ts";
import { lookAt } from "./describe.ts";
import type { Survey } from "./drift.ts";
import { dryRun, type Trial, type Verdict } from "./dry-run.ts";
import { contains } from "./keep.ts";
import { unitsNear } from "./places.ts";
import { touchedObjects } from "./prune.ts";
import { findObstacle, isAlwaysRecreated } from "./recreate.ts";
import { fieldsToSpare } from "./revise.ts";
import { scrubberOf } from "./scrub.ts";
import { listSome } from "./summary.ts";
import { type ReachedInput, wantedOf } from "./wanted.ts";

export interface Rehearsal {
  readonly recreated: readonly Pair[];
  readonly notChecked: readonly string[];
}

/** What the server accepted for the diff is not sent again before the apply, unless the live object has changed. */
const verdicts = runCache<{ verdict?: Verdict }>();

const LONGEST_REASON = 600;

async function judge({ connection }: ReachedInput, trial: Trial): Promise<Verdict> {
  const { object, live, clientSide } = trial;
  const { client, namespace } = connection;
  const known = verdicts([client.id, namespace, object, live?.metadata.resourceVersion, clientSide], () => ({}));
  if (known.verdict?.outcome !== "accepted") known.verdict = await dryRun(connection, trial);
  return known.verdict;
}

/** Whether a release of this run is about to change the CRD of an object, so that today's refusal may not last. */
async function awaitsCrd(input: ReachedInput, object: KubeObject): Promise<boolean> {
  if (!/\..*\//.test(object.apiVersion)) return false;
  const own = { release: input.release, context: input.context };
  for (const { release, context } of [own, ...unitsNear(input.connection)]) {
    // A release that does not render fails its own diff.
    const rendered = await lookAt(release, context)
      .then(wantedOf)
      .catch(() => undefined);
    const crd = rendered?.objects.find(({ body }) => body.kind !== "Namespace" && contains(body, object))?.body;
    const live = crd && (await tryObject(input.connection, crd).catch(unlessForbidden));
    if (live && !isSame(live, crd)) return true;
  }
  return false;
}

/** The server quotes a whole pod template when it cannot be changed, which buries the field's name and the cause. */
function shorten(reason: string): string {
  const plain = reason
    .replace(/^\S+ ".*?" is invalid: /, "")
    .replace(/Invalid value: (?:[\w.]*[{[]).*?[}\]]: (?=[a-z`])/gs, "");
  return plain.length > LONGEST_REASON ? `${plain.slice(0, LONGEST_REASON).replace(/\S*$/, "")}…` : plain;
}

function runsHook({ body }: ManifestObject, action: string): boolean {
  return new RegExp(`(pre|post)-${action}`, "i").test(body.metadata.annotations?.["helm.sh/hook"] ?? "");
}

/** `objects` are those of the coming revision. `found` is what has become of those that are deployed. */
async function trialsOf(input: ReachedInput, objects: readonly ManifestObject[], found: Survey): Promise<Trial[]> {
  const { connection, records } = input;
  const keyOf = (object: KubeObject): string => objectKey(object, connection.namespace);
  const [good, latest] = [lastGood(records), records.at(-1)];
  const deployed = latest && latest === good ? objectsOfRelease(decodeRecord(latest)) : [];
  const earlier = new Map(deployed.map(({ body }) => [keyOf(body), body]));
  const troubled = new Set([...found.deleted, ...found.changed.map(({ written }) => written)].map(keyOf));
  const present = new Map(found.present.map((each) => [keyOf(each.written), each]));
  const applied = objects.filter(({ role }) => role !== "crd");
  const due = applied.filter((each) => {
    const { body, role } = each;
    if (body.metadata.generateName || (role === "hook" && !runsHook(each, good ? "upgrade" : "install"))) return false;
    if (role === "object" && new NelmAnnotations(body, input.release).skipsWrite(earlier.has(keyOf(body))))
      return false;
    return troubled.has(keyOf(body)) || !isDeepStrictEqual(earlier.get(keyOf(body)), body);
  });
  if (due.length === 0) return [];
  const bodies = applied.map(({ body }) => body);
  const clientSide = await needsClientSide(connection, bodies, good);
  const change = { before: touchedObjects(connection, records), after: bodies };
  const trials = due.map(async ({ body, role }): Promise<Trial> => {
    const compared = present.get(keyOf(body));
    if (role === "hook") return { object: body, isHook: true, clientSide };
    if (!compared) return { object: body, live: await tryObject(connection, body).catch(unlessForbidden), clientSide };
    const { live, drifted } = compared;
    const object = sparing(body, { live, fields: fieldsToSpare(connection, change, compared) }, false) as KubeObject;
    return { object, live, drifted, clientSide };
  });
  return Promise.all(trials);
}

/** Throws if the server would refuse something. Without `isRevised` the apply is a repair, with the deployed bytes. */
export async function rehearse(input: ReachedInput, found: Survey, isRevised: boolean): Promise<Rehearsal> {
  const { connection, release, records } = input;
  const good = lastGood(records);
  const kept = (good && !isRevised ? manifestOf(good) : []).map((body) => ({ body, role: "object" }) as const);
  const objects = isRevised ? (await wantedOf(input)).objects : kept;
  const always = objects.filter(({ body, role }) => isRevised && role === "object" && isAlwaysRecreated(body, release));
  const trials = await trialsOf(input, objects, found);
  const answers = await Promise.all(trials.map(async (trial) => ({ ...trial, verdict: await judge(input, trial) })));
  // A needed release may give up a port or a part of the quota before this one is applied.
  const mayMakeRoom = release.needs.length > 0 || trials.some(({ object }) => object.kind === "ResourceQuota");
  const [recreated, problems, untried]: [Pair[], Problem[], Map<string, string[]>] = [[], [], new Map()];
  for (const { object, live, verdict } of answers) {
    if (verdict.outcome === "accepted") continue;
    const key = redact(objectKey(object, connection.namespace));
    const skip = (why: string): unknown => untried.set(why, [...(untried.get(why) ?? []), key]);
    const reason = async (): Promise<string> => shorten((await scrubberOf(input))(verdict.reason));
    const refuse = async (hint?: string): Promise<unknown> =>
      problems.push({ message: `the API server would refuse ${key}: ${await reason()}`, hint });
    if (verdict.outcome === "forbidden") skip("this account may not make it");
    else if (verdict.outcome === "unknown") skip(await reason());
    else if (verdict.outcome === "immutable" && live) {
      const obstacle = await findObstacle(connection, { written: object, live }, release);
      if (obstacle) await refuse(obstacle);
      else recreated.push({ written: object, live });
    } else if (mayMakeRoom && /exceeded quota|already allocated/.test(verdict.reason))
      skip(`this run may first make room: ${await reason()}`);
    else if (await awaitsCrd(input, object)) skip("this run changes the CRD first");
    else await refuse();
  }
  for (const pair of await livePairs(
    connection,
    always.map(({ body }) => body),
  )) {
    if (recreated.some(({ live }) => live.metadata.uid === pair.live.metadata.uid)) continue;
    const hint = await findObstacle(connection, pair, release);
    const key = redact(objectKey(pair.written, connection.namespace));
    if (hint) problems.push({ message: `werf.io/delete-policy: before-creation cannot be honoured for ${key}`, hint });
    else recreated.push(pair);
  }
  if (problems.length > 0) throw new SpecwaveError(problems);
  return { recreated, notChecked: [...untried].map(([why, keys]) => `the dry run of ${listSome(keys)}: ${why}`) };
}
