// Runs Helm as a step that the user can follow, and explains its failure.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type Problem, problemsOf, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { isPending, manifestOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { Unreachable } from "../../kube/client.ts";
import { type KubeObject, objectKey, objectsOfRelease } from "../../kube/manifest.ts";
import { explainUnready, findUnready, isAwaited, nudgeWorkloads } from "../../kube/readiness.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { HelmError } from "../../model/helm-error.ts";
import type { Scrubber } from "./scrub.ts";

export interface Step {
  readonly name: "install" | "upgrade" | "repair" | "rollback" | "uninstall";
  readonly connection: ReleaseConnection;
  readonly context: HandlerContext;
  /** Called only when there is something to mask. */
  scrubber(): Scrubber | Promise<Scrubber>;
}

const FIRST_LOOK_MS = 2000;
const LOOK_EVERY_MS = 5000;
/** Helm would wait out its whole timeout for a cluster that is gone. We give it this many request timeouts. */
const PATIENCE = 4;
/** After so many looks in a row have found everything ready, Helm may be stuck. */
const NUDGE_AFTER_LOOKS = [2, 6, 24];

const bodiesOf = (record: ReleaseRecord | undefined): KubeObject[] =>
  record ? objectsOfRelease(decodeRecord(record)).map(({ body }) => body) : [];

/** `awaited Deployment/app/api`, or nothing. */
export function describeAwaited({ namespace }: ReleaseConnection, record: ReleaseRecord): string[] {
  const keys = bodiesOf(record).flatMap((body) => (isAwaited(body) ? [objectKey(body, namespace)] : []));
  return keys.length > 0 ? [`awaited ${keys.join(", ")}`] : [];
}

async function whatIsUnready(connection: ReleaseConnection): Promise<string[]> {
  const unready = await findUnready(connection, bodiesOf((await connection.store.records()).at(-1)));
  const explained = unready.map((each) => explainUnready(connection, each).catch(() => [each.text]));
  return (await Promise.all(explained)).flat();
}

async function nudge(connection: ReleaseConnection): Promise<void> {
  const latest = (await connection.store.records()).at(-1);
  if (latest && isPending(latest)) await nudgeWorkloads(connection, manifestOf(latest));
}

/** Reports what Helm is waiting for, until `done`. It ends early, with the cause, if the cluster is lost. */
async function follow(step: Step, done: AbortSignal): Promise<Unreachable | undefined> {
  const { connection, context } = step;
  const patience = connection.client.timeoutMs * PATIENCE;
  let [reported, lastSeen, readyLooks] = ["", Date.now(), 0];
  for (let pause = FIRST_LOOK_MS; ; pause = Math.min(LOOK_EVERY_MS, patience)) {
    await sleep(pause, undefined, { signal: done }).catch(() => {});
    if (done.aborted) return undefined;
    try {
      const lines =
        step.name === "uninstall" ? await connection.store.records().then(() => []) : await whatIsUnready(connection);
      lastSeen = Date.now();
      readyLooks = lines.length === 0 && step.name !== "uninstall" ? readyLooks + 1 : 0;
      if (NUDGE_AFTER_LOOKS.includes(readyLooks)) await nudge(connection);
      const detail = lines.map((line) => line.trim()).join("; ");
      if (!detail || detail === reported) continue;
      reported = detail;
      const scrub = await step.scrubber();
      if (!done.aborted) context.event({ step: "wait", outcome: "started", detail: scrub(detail) });
    } catch (error) {
      // Any other trouble is Helm's to meet and report.
      if (error instanceof Unreachable && Date.now() - lastSeen > patience) return error;
    }
  }
}

function hintFor(output: string): string | undefined {
  if (output.includes("invalid ownership metadata")) return "set forceAdoption to take the object over";
  if (output.includes("no matches for kind")) return "name the release that installs this kind under needs";
  return undefined;
}

async function explain(step: Step, error: unknown): Promise<readonly Problem[]> {
  const { name, connection, context } = step;
  if (context.signal.aborted) return [{ message: `the ${name} was interrupted`, hint: "run the command again" }];
  if (!(error instanceof HelmError))
    return problemsOf(error).map((each) => ({ ...each, message: redact(each.message) }));
  let scrub: Scrubber;
  try {
    scrub = await step.scrubber();
  } catch (cause) {
    return [{ message: `the ${name} failed: ${messageOf(cause)}` }];
  }
  const notes = name === "uninstall" ? [] : await whatIsUnready(connection).catch((cause) => [messageOf(cause)]);
  const cause = error.output.replace(/[\s:]*context deadline exceeded$/, " (timed out)");
  return [{ message: `the ${name} failed: ${scrub(cause)}`, notes: notes.map(scrub), hint: hintFor(error.output) }];
}

/** `work` gives the detail of the step's last event. A failure is thrown with the pods' status and events, masked. */
export async function runStep(step: Step, work: (signal: AbortSignal) => Promise<string | undefined>): Promise<void> {
  const { name, context } = step;
  const started = Date.now();
  const seconds = (): number => (Date.now() - started) / 1000;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  context.signal.addEventListener("abort", abort);
  if (context.signal.aborted) abort();
  context.event({ step: name, outcome: "started" });
  let lost: Unreachable | undefined;
  void follow(step, stop.signal).then((cause) => {
    lost = cause;
    abort();
  });
  try {
    const detail = await work(stop.signal);
    context.event({ step: name, outcome: "ok", seconds: seconds(), detail: detail && redact(detail) });
  } catch (error) {
    context.event({ step: name, outcome: "failed", seconds: seconds() });
    throw new SpecwaveError(await explain(step, lost ?? error));
  } finally {
    context.signal.removeEventListener("abort", abort);
    abort();
  }
}
