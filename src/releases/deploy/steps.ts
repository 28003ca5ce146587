// Runs Helm as a step that the user can follow, and explains its failure.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type Problem, problemsOf, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import type { Policy } from "../../helm/commands.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { Unreachable } from "../../kube/client.ts";
import { objectKey, objectsOfRelease } from "../../kube/manifest.ts";
import { isAwaited } from "../../kube/readiness.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { HelmError } from "../../model/helm-error.ts";
import { NelmAnnotations } from "../nelm/annotations.ts";
import type { Scrubber } from "./scrub.ts";

export interface Step {
  readonly name: "install" | "upgrade" | "repair" | "rollback" | "uninstall" | "test" | "rollout";
  readonly connection: ReleaseConnection;
  readonly context: HandlerContext;
  /** Called only when there is something to mask. */
  scrubber(): Scrubber | Promise<Scrubber>;
}

/** Why a step failed, in words that are still to be masked. */
export class StepFailure extends HelmError {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

const PULSE_MS = 2000;
/** An answer that takes longer is worth a word, though the request goes on. */
const SLOW_MS = 5000;
/** Helm would wait out its whole timeout for a cluster that is gone. We give it this many request timeouts. */
const PATIENCE = 4;

/** `awaited Deployment/app/api`, or nothing. */
export function describeAwaited({ namespace }: ReleaseConnection, record: ReleaseRecord, policy: Policy): string[] {
  const keys = objectsOfRelease(decodeRecord(record)).flatMap(({ body, role }) => {
    const isWanted =
      role === "hook" || (policy.wait !== false && (body.kind !== "Job" || policy.waitForJobs !== false));
    return isWanted && isAwaited(body) && new NelmAnnotations(body, policy).isBlocking
      ? objectKey(body, namespace)
      : [];
  });
  return keys.length > 0 ? [`awaited ${keys.join(", ")}`] : [];
}

/** Says at once when the API server stops answering. It ends with the cause if that lasts, and else when `done`. */
async function takePulse(
  { connection: { client }, context }: Step,
  done: AbortSignal,
): Promise<Unreachable | undefined> {
  const patience = client.timeoutMs * PATIENCE;
  let [lastSeen, isLost] = [Date.now(), false];
  const sayLost = (cause: string): void => {
    if (!isLost && !done.aborted) context.note(`${cause}; trying for up to ${patience / 1000}s`);
    isLost = true;
  };
  for (;;) {
    await sleep(Math.min(PULSE_MS, patience), undefined, { signal: done }).catch(() => {});
    if (done.aborted) return undefined;
    const slow = setTimeout(sayLost, SLOW_MS, `the cluster at ${client.server} does not answer`).unref();
    const error = await client.call("/version").then(
      () => undefined,
      (caught: unknown) => caught,
    );
    clearTimeout(slow);
    if (error instanceof Unreachable) {
      sayLost(error.message);
      if (Date.now() - lastSeen > patience) return error;
      continue;
    }
    if (isLost && !done.aborted) context.note(`the cluster at ${client.server} answers again`);
    [lastSeen, isLost] = [Date.now(), false];
  }
}

function hintFor(output: string): string | undefined {
  if (output.includes("invalid ownership metadata")) return "set forceAdoption to take the object over";
  if (output.includes("no matches for kind")) return "name the release that installs this kind under needs";
  return undefined;
}

async function explain(step: Step, error: unknown): Promise<readonly Problem[]> {
  const { name, context } = step;
  if (context.signal.aborted) return [{ message: `the ${name} was interrupted`, hint: "run the command again" }];
  if (!(error instanceof HelmError))
    return problemsOf(error).map((each) => ({ ...each, message: redact(each.message) }));
  let scrub: Scrubber;
  try {
    scrub = await step.scrubber();
  } catch (cause) {
    return [{ message: `the ${name} failed: ${messageOf(cause)}` }];
  }
  const { notes = [], hint = hintFor(error.output) } = error instanceof StepFailure ? error.problem : {};
  const cause = error.output.replace(/[\s:]*context deadline exceeded$/, " (timed out)");
  return [{ message: `the ${name} failed: ${scrub(cause)}`, notes: notes.map(scrub), hint: hint && scrub(hint) }];
}

/** `work` gives the detail of the step's last event. A failure is thrown with the pods' status, events and logs, masked. */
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
  void takePulse(step, stop.signal).then((cause) => {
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
