// Runs a module on its host: at once, within a time limit, or as a job.
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { DataMap } from "../../core/data.ts";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { excerpt } from "../../hosts/host.ts";
import { ShellError } from "../../hosts/shell.ts";
import { RenderError } from "../../jinja/errors.ts";
import { callModule } from "../module/arguments.ts";
import { type AnyModule, Lacking, ModuleFailure, type Result } from "../module/define.ts";
import { ModuleHost } from "../module/host.ts";
import asyncStatus from "../modules/async_status.ts";
import { environmentOf } from "./arguments.ts";
import type { Call } from "./call.ts";
import { TaskLink } from "./connections.ts";
import type { Evaluator } from "./evaluate.ts";
import { unsealed } from "./secrets.ts";
import { targetOf } from "./target.ts";
import { taskContext } from "./task-context.ts";

const FIRST_POLL_MS = 50;

export function linkFor(
  { run, evaluator, delegate }: Pick<Call, "run" | "evaluator" | "delegate">,
  isInBackground = false,
): TaskLink {
  const ofHost = (): Evaluator => (delegate === undefined ? evaluator : evaluator.with(new Map(), { host: delegate }));
  return new TaskLink(
    run.connections,
    () => targetOf(evaluator, ofHost(), run.options.login, run.project.config),
    isInBackground,
  );
}

/** What a module threw, as its result. */
function resultOf(error: unknown, { host, delegate = host }: Call): Result {
  if (error instanceof Lacking || error instanceof RenderError) throw error;
  if (error instanceof ModuleFailure) return error.result;
  if (!(error instanceof ShellError)) return { failed: true, msg: messageOf(error) };
  const cause = excerpt(error.output)
    .filter((line) => !line.startsWith("@"))
    .join(" ");
  if (error.stage === "login")
    throw new SpecwaveError({
      message: `cannot become another user: ${cause}`,
      hint: "if a password is needed, pass -K or set ansible_become_password",
    });
  const what = error.stage === "run" ? `the connection to ${delegate} was lost` : `cannot connect to ${delegate}`;
  return { unreachable: true, changed: false, msg: cause ? `${what}: ${cause}` : what };
}

interface Invocation {
  readonly name: string;
  readonly module: AnyModule;
  readonly given: DataMap;
  readonly seconds?: number;
  readonly asyncSeconds?: number;
  readonly isInBackground?: boolean;
}

export async function invoke(
  call: Call,
  { name, module, given, seconds, asyncSeconds, isInBackground }: Invocation,
): Promise<Result> {
  const { run, task, evaluator, check } = call;
  const link = linkFor(call, isInBackground);
  const variables = environmentOf(call, name === "setup");
  const diff = evaluator.flag(task.context.keywords.get("diff")) ?? run.options.diff;
  const host = new ModuleHost(link, { check, diff, environment: () => variables });
  const timeUp = seconds ? new AbortController() : undefined;
  const signal = timeUp ? AbortSignal.any([run.options.signal, timeUp.signal]) : run.options.signal;
  const late = (): void => {
    timeUp?.abort();
    link.abandon(new SpecwaveError("the time is up"));
  };
  const timer = seconds ? setTimeout(late, seconds * 1000) : undefined;
  try {
    const result = await callModule(name, module, unsealed(given) as DataMap, {
      host,
      check,
      task: taskContext(call, given, signal, asyncSeconds),
    });
    return { ...result, changed: result.changed ?? host.changed };
  } catch (error) {
    if (timeUp?.signal.aborted)
      return {
        failed: true,
        changed: false,
        msg: `the task did not end within ${seconds} seconds`,
        timedout: { period: seconds },
      };
    return { changed: false, ...resultOf(error, call) };
  } finally {
    clearTimeout(timer);
    link.release();
    call.diffs.push(...host.diffs);
  }
}

/** A command becomes a job on its host. Any other module's logic runs here, so the run waits for it before it ends. */
export async function invokeAsync(call: Call, invocation: Invocation, seconds: number): Promise<Result> {
  const { run, task, evaluator } = call;
  if (call.check) return { skipped: true, changed: false, msg: "async cannot predict in check mode" };
  const poll = evaluator.number(task.keywords.get("poll")) ?? 15;
  if (!invocation.module.detaches) {
    const job = { ansible_job_id: `j${randomInt(2 ** 47)}`, started: true };
    const ending = invoke(call, { ...invocation, seconds, isInBackground: poll === 0 }).then((result) => ({
      ...result,
      ...job,
      finished: true,
    }));
    if (poll > 0) return ending;
    const note = (result: Result): unknown => run.jobs.set(job.ansible_job_id, { result, ending: settled });
    const settled = ending.then(note, (error) => note({ ...job, finished: true, failed: true, msg: messageOf(error) }));
    note({ ...job, finished: false });
    return { ...job, finished: false, changed: true };
  }
  let result = await invoke(call, { ...invocation, asyncSeconds: seconds });
  if (poll === 0 && result.ansible_job_id === undefined && !result.unreachable && !result.failed) {
    // It has ended before a job began, as with `creates`. A later `async_status` still asks for one.
    const job = { ansible_job_id: `j${randomInt(2 ** 47)}`, started: true };
    run.jobs.set(job.ansible_job_id, { result: { ...result, ...job, finished: true }, ending: Promise.resolve() });
    return { ...job, finished: false, changed: true };
  }
  const ask = (mode: string, jid: unknown): Promise<Result> =>
    invoke(call, {
      name: "async_status",
      module: asyncStatus,
      given: new Map([
        ["jid", String(jid)],
        ["mode", mode],
      ]),
    });
  for (let pause = FIRST_POLL_MS; poll > 0 && result.finished === false; pause *= 2) {
    await sleep(Math.min(pause, poll * 1000), undefined, { signal: run.options.signal });
    result = await ask("status", result.ansible_job_id);
    if (result.finished) await ask("cleanup", result.ansible_job_id);
  }
  return result;
}
