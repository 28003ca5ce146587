// One call of a module, for one host and one item.
import { randomInt } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readDecrypted } from "../../ansible/data-file.ts";
import { tryStat } from "../../ansible/glob.ts";
import { type Data, type DataMap, originOf, toPlain } from "../../core/data.ts";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { readBytes } from "../../core/files.ts";
import { isSecret, secret } from "../../core/secret.ts";
import { excerpt } from "../../hosts/host.ts";
import { ShellError } from "../../hosts/shell.ts";
import { RenderError } from "../../jinja/errors.ts";
import { parsePairs } from "../load/arguments.ts";
import type { Task, Written } from "../load/model.ts";
import { callModule, textOf } from "../module/arguments.ts";
import {
  type AnyModule,
  FREE_FORM,
  fail,
  Lacking,
  lack,
  ModuleFailure,
  type Result,
  type TaskContext,
} from "../module/define.ts";
import { ModuleHost } from "../module/host.ts";
import type { Diff } from "../module/shell.ts";
import asyncStatus from "../modules/async_status.ts";
import { findBuiltIn } from "../modules/index.ts";
import { TaskLink } from "./connections.ts";
import type { Evaluator } from "./evaluate.ts";
import { opened, type TaskSecrets, unsealed } from "./secrets.ts";
import type { RunState } from "./state.ts";
import { pluginName, targetOf } from "./target.ts";

/** What a task does to a host's variables once it has passed. */
export type Effect = (host: string) => void;

export interface Call {
  readonly run: RunState;
  readonly task: Task;
  readonly host: string;
  readonly delegate?: string;
  readonly evaluator: Evaluator;
  readonly secrets: TaskSecrets;
  readonly check: boolean;
  readonly effects: Effect[];
  readonly diffs: Diff[];
}

const FIRST_POLL_MS = 50;

/** Renders arguments one by one, so that only the secret parts of each are masked. */
export function renderArguments(
  args: DataMap,
  { evaluator, secrets, task }: Pick<Call, "evaluator" | "secrets" | "task">,
  unrendered: readonly string[] = [],
): DataMap {
  const rendered: DataMap = new Map();
  for (const [key, written] of args) {
    const name = String(key);
    const data = task.context.isSecret && !unrendered.includes(name) ? secret(written) : written;
    if (unrendered.includes(name) || (typeof data === "string" ? !data.includes("{") : typeof data !== "object")) {
      rendered.set(key, data);
      continue;
    }
    const evaluated = evaluator.variables.scope.evaluateUnlessOmitted(
      data,
      name,
      originOf(args, key)?.value ?? task.at,
    );
    if (evaluated) rendered.set(key, secrets.take(evaluated));
  }
  return rendered;
}

function mappingOf({ data, at }: Written, what: string, call: Call): DataMap {
  const value =
    data instanceof Map
      ? renderArguments(data, call)
      : opened(call.secrets.take(call.evaluator.variables.scope.evaluate(data, { at })));
  if (value instanceof Map) return value;
  if (value === null || value === "") return new Map();
  throw new SpecwaveError({ at, message: `${what} must be a mapping` });
}

function defaultsFor(name: string, call: Call): DataMap {
  let defaults: DataMap = new Map();
  for (const written of call.task.context.moduleDefaults) {
    const table = written.data instanceof Map ? written.data : mappingOf(written, "module_defaults", call);
    for (const [module, data] of table) {
      if ((findBuiltIn(pluginName(String(module)))?.name ?? String(module).split(".").at(-1)) === name)
        defaults = mappingOf({ data, at: written.at }, "module_defaults", call);
    }
  }
  return defaults;
}

function environmentOf(call: Call, isForFacts: boolean): Map<string, string> {
  const environment = new Map<string, string>();
  for (const written of call.task.context.environment) {
    try {
      for (const [name, value] of mappingOf(written, "environment", call))
        environment.set(String(name), textOf(unsealed(value)));
    } catch (error) {
      // A play's environment often needs the facts that are only now being gathered.
      if (!(isForFacts && error instanceof RenderError && error.kind === "undefined")) throw error;
    }
  }
  return environment;
}

function taskContext(call: Call, given: DataMap, signal: AbortSignal, asyncSeconds: number | undefined): TaskContext {
  const { run, task, evaluator, secrets, effects } = call;
  const { project, variables, options } = run;
  const { folder } = evaluator.viewpoint.play;
  const { at } = task;
  return {
    hostName: call.host,
    playbookDir: folder,
    verbosity: options.verbosity,
    isPreview: options.isPreview ?? false,
    given,
    asyncSeconds,
    signal,
    findFile(subfolder, name) {
      const homes = [...evaluator.variables.folders, folder].flatMap((home) => [
        ...(basename(home) === "tasks" ? [join(dirname(home), subfolder)] : []),
        ...(name.startsWith(`${subfolder}/`) ? [] : [join(home, subfolder)]),
        home,
      ]);
      const paths = [...new Set(homes.map((home) => project.config.resolvePath(name, home)))];
      return (
        paths.find((path) => tryStat(path)) ??
        fail(`cannot find ${name}: it is not at ${paths.map(project.label).join(" or ")}`)
      );
    },
    readFile(path, { decrypt = true } = {}) {
      if (!decrypt) return readBytes(path, { label: project.label(path) });
      const { bytes, encrypted } = readDecrypted(project.config.root, path, project);
      if (encrypted) secrets.add(bytes.toString());
      return bytes;
    },
    readVariables: (path) => project.readVariables(path, at),
    renderFile(path, syntax, own = new Map()) {
      const rendered = evaluator.with(own).variables.scope.renderFile(path, { at, syntax });
      secrets.addMarked(rendered);
      return rendered.text;
    },
    variable(...path) {
      const found = evaluator.variables.scope.read(path);
      return found && toPlain(unsealed(secrets.take(found)));
    },
    evaluate: (expression) => secrets.take(evaluator.variables.scope.expression(expression, at)),
    defaultsOf: (module) => defaultsFor(findBuiltIn(module)?.name ?? module, call),
    holds: (data) => evaluator.holds({ data, at }),
    renderKey: (data) => textOf(unsealed(secrets.take(evaluator.variables.scope.evaluate(data, { at })))),
    setVariables: (level, values, { merge } = {}) =>
      void effects.push((host) =>
        level === "facts" ? variables.setFacts(host, values, folder) : variables.set(host, level, values, merge),
      ),
    editInventory: (edit) => void run.inventoryEdits.push(edit),
    groupsOf(host) {
      const inventory = variables.inventoryIn(folder);
      return inventory.has(host) ? inventory.groupNames(host) : undefined;
    },
    jobResult: (id) => run.jobs.get(id)?.result,
    hide: (text) => secrets.add(text),
    warn: (message) => run.observer.warn(secrets.mask(message)),
    ask: async (question, { hidden = false } = {}) => options.ask?.(secrets.mask(question), hidden),
  };
}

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

async function invoke(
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
async function invokeAsync(call: Call, invocation: Invocation, seconds: number): Promise<Result> {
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

/** Renders the arguments once, and gives what runs the module, so that `until` can do that again. */
export function prepareCall(call: Call): () => Promise<Result> {
  const { run, task, evaluator } = call;
  const { play, context } = evaluator.viewpoint;
  const actionName =
    task.action.type === "templated" ? (evaluator.text({ data: task.actionName, at: task.at }) ?? "") : undefined;
  const action =
    actionName === undefined ? task.action : run.project.modules.resolve(actionName, { play, context, at: task.at });
  if (action.type === "lacking") throw new Lacking(action.problem);
  if (action.type !== "module") return lack(`${actionName} as a template's result`);
  const { name, module } = action;
  const more = task.moreArgs.map((written) => mappingOf(written, "args", call));
  const given = new Map(
    [
      ...(name === "service" ? [defaultsFor("systemd_service", call)] : []),
      defaultsFor(name, call),
      ...more,
      renderArguments(task.args, call, module.unrendered),
    ].flatMap((args) => [...args]),
  );
  const rest = given.get(FREE_FORM);
  if (rest !== undefined && !module.freeForm && !isSecret(rest)) {
    // One template may give several pairs, as in `file: path=/x {{ options }}`.
    given.delete(FREE_FORM);
    for (const [key, value] of parsePairs(textOf(unsealed(rest)), task.at)) given.set(key, value as Data);
  }
  const invocation = {
    name,
    module,
    given,
    seconds: evaluator.number(context.keywords.get("timeout")) ?? run.taskTimeout,
  };
  const asyncSeconds = evaluator.number(task.keywords.get("async"));
  return () => (asyncSeconds ? invokeAsync(call, invocation, asyncSeconds) : invoke(call, invocation));
}
