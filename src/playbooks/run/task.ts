// One task on one host: its loop, its condition, its tries and its result.

import { setTimeout as sleep } from "node:timers/promises";
import { toJson } from "../../ansible/dump.ts";
import { FACT_HINT } from "../../ansible/variables/magic.ts";
import { type Data, type DataMap, fromPlain } from "../../core/data.ts";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { MASK } from "../../core/secret.ts";
import { RenderError } from "../../jinja/errors.ts";
import { linesOf } from "../../jinja/filters/text.ts";
import { oneOrMore } from "../load/keywords.ts";
import type { Written } from "../load/model.ts";
import { asList, type Play, type Task } from "../load/model.ts";
import { textOf } from "../module/arguments.ts";
import { Lacking, type Result } from "../module/define.ts";
import type { Diff } from "../module/shell.ts";
import { type Call, type Effect, prepareCall } from "./call.ts";
import type { Evaluator } from "./evaluate.ts";
import { controlOf, itemsOf, loopVariables } from "./loops.ts";
import type { Heading, Report, Status } from "./options.ts";
import { sealed, TaskSecrets } from "./secrets.ts";
import type { RunState } from "./state.ts";

/** How a task ended on a host. */
export interface Outcome {
  readonly status: Status;
  readonly result: Result;
  readonly isIgnored: boolean;
  /** It failed for what specwave lacks, so no `rescue` may hide that. */
  readonly isLacking: boolean;
  /** An include could not load its file. Even where that is rescued, the recap counts it as failed. */
  readonly isNotIncluded: boolean;
  readonly notifies: readonly string[];
  /** Gives another host the result and the facts, as `run_once` does. */
  shareWith(host: string): void;
  /** The result as a variable. */
  stored(): Data;
}

/** Does the work of a task whose condition holds. An include has its own. */
export type Prepare = (call: Call) => () => Promise<Result>;

/** A file or a role that an include cannot load. `ignore_errors` does not pass over that. */
export class NotIncluded extends SpecwaveError {}

const CENSORED = {
  censored: "the output has been hidden due to the fact that 'no_log: true' was specified for this result",
};
const GATHER_HINT = "gather facts before this task; the manual's page on playbooks lists those that specwave lacks";
const SKIPPED = { changed: false, skipped: true, skip_reason: "Conditional result was False" };

/** `failed_when` has the last word, even on a task that has run out of tries. */
function hasFailed({ failed, failed_when_result: verdict, results }: Result): boolean {
  return (
    Boolean(failed) &&
    verdict !== false &&
    !(Array.isArray(results) && results.some(isExcused) && !results.some(hasFailed))
  );
}

const isExcused = (item: Result | null): boolean => item?.failed_when_result === false;

function statusOf(result: Result): Status {
  const { unreachable, skipped, changed } = result;
  return unreachable ? "unreachable" : hasFailed(result) ? "failed" : skipped ? "skipped" : changed ? "changed" : "ok";
}

/** Adds what Ansible adds to any module's result. */
function completed(result: Result): Result {
  for (const stream of ["stdout", "stderr"]) {
    const text = result[stream];
    if (typeof text === "string") result[`${stream}_lines`] ??= linesOf(text);
  }
  if (!result.skipped && !result.unreachable) result.failed ??= typeof result.rc === "number" && result.rc !== 0;
  return result;
}

/** A template that gives no name must not send the task to the host that it was meant to stay off. */
function delegateOf(written: Written | undefined, evaluator: Evaluator): string | undefined {
  const name = evaluator.text(written);
  if (name === "" && written?.data !== "")
    throw new SpecwaveError({ at: written?.at, message: "delegate_to gives an empty name" });
  return name || undefined;
}

/** Whether only the playbook can know what a task's module changes. Check mode does all that the others read. */
const isOpaque = ({ action }: Task): boolean =>
  action.type === "module" && (action.module.freeForm === "command" || action.module.predicts === false);

export class HostTask {
  readonly #secrets = new TaskSecrets();
  readonly #shared: Effect[] = [];
  readonly #notifies = new Set<string>();
  #started = performance.now();
  #isLacking = false;
  #isNotIncluded = false;
  /** The results that only say what specwave lacks, and so are shown despite `no_log`. */
  readonly #lacks = new WeakSet<Result>();
  /** These are read for each item, and the last reading stands for the whole loop. */
  #isHidden = false;
  #isIgnored = false;
  #delegate: string | undefined;
  #diffs: Diff[] = [];
  #isUnpredicted = false;

  constructor(
    private readonly run: RunState,
    private readonly play: Play,
    private readonly task: Task,
    private readonly host: string,
    private readonly heading: Heading,
    private readonly prepare: Prepare = prepareCall,
  ) {}

  async execute(): Promise<Outcome> {
    const { run, play, task, host } = this;
    const started = this.#started;
    const evaluator = run.evaluator({ play, context: task.context, host });
    const result = task.loop ? await this.#loop(task.loop, evaluator) : await this.#once(evaluator);
    const status = statusOf(result);
    const stored = (): Data => this.#secrets.stored(fromPlain(result));
    const register = task.keywords.get("register")?.data;
    if (register !== undefined) {
      const layer = new Map([[register, stored()]]);
      const effect: Effect = (to) => run.variables.set(to, "set_fact", layer, false);
      this.#shared.push(effect);
      effect(host);
    }
    const isIgnored = this.#isIgnored && !this.#isLacking && (status === "failed" || status === "unreachable");
    const isSummary = Array.isArray(result.results) && result.results.length > 0 && task.loop !== undefined;
    this.#started = started;
    this.#report(result, { isIgnored, isSummary });
    const notifies = status === "changed" ? [...this.#notifies] : [];
    const shareWith = (other: string): void => this.#shared.forEach((effect) => void effect(other));
    return {
      status,
      result,
      isIgnored,
      isLacking: this.#isLacking,
      isNotIncluded: this.#isNotIncluded,
      notifies,
      shareWith,
      stored,
    };
  }

  async #loop(loop: NonNullable<Task["loop"]>, outer: Evaluator): Promise<Result> {
    const { task, run } = this;
    const control = controlOf(task);
    const results: Result[] = [];
    let previous: Result | undefined;
    try {
      const items = this.#items(loop, outer);
      if (!Array.isArray(items)) return items;
      for (const index of items.keys()) {
        const pause = index > 0 ? outer.number(control.get("pause")) : 0;
        if (pause) await sleep(pause * 1000, undefined, { signal: run.options.signal });
        run.options.signal.throwIfAborted();
        const variables = loopVariables(items, index, control, outer);
        // An item sees the result of the last one that ran, under the name of `register`.
        const evaluator = (previous ? this.#withResult(outer, previous) : outer).with(variables);
        this.#started = performance.now();
        const result = await this.#once(evaluator);
        if (!("false_condition" in result) && task.keywords.has("register")) previous = result;
        this.#report(result, { item: this.#label(evaluator, items[index] ?? null) });
        results.push({ ...result, ...Object.fromEntries(variables) });
        const breaks = oneOrMore(control.get("break_when"));
        if (result.unreachable && !this.#isIgnored) break;
        if (breaks.length > 0 && !this.#withResult(evaluator, result).firstFalse(breaks)) break;
      }
    } catch (error) {
      const { changed: _, ...failure } = this.#failure(error, outer);
      return failure;
    }
    if (results.length === 0) return { changed: false, skipped: true, skipped_reason: "No items in the list", results };
    const some = (field: string): boolean => results.some((result) => result[field]);
    const skipped = results.every((result) => result.skipped);
    const msg = some("failed") ? "One or more items failed" : skipped ? "All items skipped" : "All items completed";
    return {
      results,
      skipped,
      changed: some("changed"),
      msg,
      ...(some("failed") && { failed: true }),
      ...(some("unreachable") && { unreachable: true }),
    };
  }

  /** A list that is undefined is no fault where the task's condition is false. */
  #items(loop: NonNullable<Task["loop"]>, evaluator: Evaluator): Data[] | Result {
    try {
      return itemsOf(loop, this.task.actionName, evaluator);
    } catch (error) {
      if (!(error instanceof RenderError && error.kind === "undefined")) throw error;
      const falsehood = attempt(() => evaluator.firstFalse(this.task.context.when));
      if (!falsehood) throw error;
      return { ...SKIPPED, false_condition: falsehood.data };
    }
  }

  #label(evaluator: Evaluator, item: Data): string {
    if (this.#isHidden) return "(censored due to no_log)";
    const label = controlOf(this.task).get("label");
    const shown = (label && attempt(() => sealed(evaluator.variables.scope.evaluate(label.data, label)))) ?? item;
    return textOf(this.#secrets.masked(shown));
  }

  async #once(outer: Evaluator): Promise<Result> {
    const { run, task, host } = this;
    const { keywords, when } = task.context;
    const delegate = attempt(() => delegateOf(keywords.get("delegate_to"), outer));
    const evaluator = delegate === undefined ? outer : outer.with(new Map(), { delegate });
    // Where `no_log` cannot be worked out, hiding is the safe reading.
    this.#isHidden = attempt(() => evaluator.flag(keywords.get("no_log")) ?? run.hidesAll) ?? true;
    this.#delegate = undefined;
    try {
      const falsehood = evaluator.firstFalse(when);
      if (falsehood) return { ...SKIPPED, false_condition: falsehood.data };
      this.#delegate = delegate ?? delegateOf(keywords.get("delegate_to"), outer);
      const check = this.#isCheck(evaluator);
      const call: Call = {
        run,
        task,
        host,
        delegate: this.#delegate,
        evaluator,
        secrets: this.#secrets,
        check,
        effects: [],
        diffs: this.#diffs,
      };
      const result = await this.#tries(call);
      this.#isUnpredicted =
        check && result.skipped === true && task.action.type === "module" && !task.action.module.printsResult;
      if (hasFailed(result) || result.unreachable) this.#readIgnoring(this.#withResult(evaluator, result), result);
      else this.#keep(result, call);
      // When one item of a loop changes something, each item that ran notifies its handlers.
      const notified = (): Data | undefined => evaluator.value(keywords.get("notify"));
      for (const name of asList(result.changed ? notified() : task.loop && attempt(notified)).flat())
        this.#notifies.add(String(name));
      return result;
    } catch (error) {
      return this.#failure(error, evaluator);
    }
  }

  #isCheck(evaluator: Evaluator): boolean {
    const { options } = this.run;
    const own = evaluator.flag(this.task.context.keywords.get("check_mode"));
    if (options.isPreview && own === false)
      return !(isOpaque(this.task) && this.task.keywords.get("changed_when")?.data === false);
    return own ?? options.check;
  }

  async #tries(call: Call): Promise<Result> {
    const { run, task, host } = this;
    const { evaluator } = call;
    const perform = this.prepare(call);
    const until = oneOrMore(task.keywords.get("until"));
    const retries = Math.max(0, evaluator.number(task.keywords.get("retries")) ?? (until.length > 0 ? 3 : 0));
    for (let attempts = 1; ; attempts++) {
      call.diffs.length = 0;
      call.effects.length = 0;
      const result = this.heading.isInclude ? await perform() : completed(await perform());
      if (result.unreachable) return result;
      if (retries > 0) result.attempts = attempts;
      const after = this.#withFindings(call, result);
      if (!result.skipped) this.#judge(result, after);
      // A preview does not wait for what it cannot predict.
      if (retries === 0 || (result.skipped && run.options.isPreview)) return result;
      if (until.length > 0 ? !this.#withResult(after, result).firstFalse(until) : !result.failed) return result;
      if (attempts > retries) return { ...result, attempts: retries, failed: true };
      run.observer.retrying?.(this.heading, host, retries - attempts + 1);
      await sleep(Math.max(0, evaluator.number(task.keywords.get("delay")) ?? 5) * 1000, undefined, {
        signal: run.options.signal,
      });
    }
  }

  #judge(result: Result, evaluator: Evaluator): void {
    for (const field of ["changed", "failed"] as const) {
      const conditions = oneOrMore(this.task.keywords.get(`${field}_when`));
      if (conditions.length === 0) continue;
      const isLiteral = conditions.every(({ data }) => typeof data === "boolean");
      try {
        result[field] = !(isLiteral ? evaluator : this.#withResult(evaluator, result)).firstFalse(conditions);
        if (field === "failed") result.failed_when_result = result.failed;
      } catch (error) {
        if (!(error instanceof SpecwaveError)) throw error;
        Object.assign(result, { failed: true, [`${field}_when_result`]: error.message, msg: error.message });
        return;
      }
    }
  }

  /** A task's own conditions see the facts and the variables that it has just found. */
  #withFindings({ evaluator, effects }: Call, { ansible_facts: found }: Result): Evaluator {
    const { keywords, action } = this.task;
    if (!found || !["until", "changed_when", "failed_when"].some((name) => keywords.has(name))) return evaluator;
    if (effects.length > 0 && action.type === "module") return evaluator.with(found as DataMap);
    return evaluator.with(
      this.run.variables.factLayerWith(this.host, this.#secrets.stored(fromPlain(found)) as DataMap),
    );
  }

  #withResult(evaluator: Evaluator, result: Result): Evaluator {
    const register = this.task.keywords.get("register")?.data;
    return evaluator.with(new Map(register === undefined ? [] : [[register, this.#secrets.stored(fromPlain(result))]]));
  }

  /** Sets what a task that has passed gives its host. The next item of a loop sees it already. */
  #keep(result: Result, { effects, evaluator, delegate }: Call): void {
    const { run, task, play } = this;
    if (result.ansible_facts && effects.length === 0) {
      const facts = this.#secrets.stored(fromPlain(result.ansible_facts)) as DataMap;
      effects.push((host) => run.variables.setFacts(host, facts, play.folder));
    }
    const owner =
      delegate !== undefined && evaluator.flag(task.context.keywords.get("delegate_facts")) ? delegate : undefined;
    for (const effect of effects) effect(owner ?? this.host);
    if (owner === undefined) this.#shared.push(...effects);
  }

  #readIgnoring(evaluator: Evaluator, { unreachable }: Result): void {
    const keyword = this.task.context.keywords.get(unreachable ? "ignore_unreachable" : "ignore_errors");
    this.#isIgnored = attempt(() => evaluator.flag(keyword)) ?? false;
  }

  #failure(error: unknown, evaluator: Evaluator): Result {
    if (this.run.options.signal.aborted) return { failed: true, changed: false, msg: "interrupted" };
    if (!(error instanceof SpecwaveError)) throw error;
    this.#isLacking ||= error instanceof Lacking;
    this.#isHidden ||= attempt(() => evaluator.flag(this.task.context.keywords.get("no_log")) ?? false) ?? true;
    if (error instanceof NotIncluded) this.#isNotIncluded = true;
    else this.#readIgnoring(evaluator, {});
    const placed = error.problems.map((problem) => ({
      ...problem,
      at: problem.at ?? this.task.at,
      hint: problem.hint === FACT_HINT ? GATHER_HINT : problem.hint,
    }));
    const result = { failed: true, changed: false, msg: messageOf(new SpecwaveError(placed)) };
    if (error instanceof Lacking) this.#lacks.add(result);
    return result;
  }

  #report(result: Result, more: Partial<Report>): void {
    const { action } = this.task;
    const secrets = this.#secrets;
    const printsResult = action.type === "module" && action.module.printsResult && !this.#isHidden;
    // A report may be read later, when another item has set `no_log` anew.
    const isHidden = this.#isHidden && !this.#lacks.has(result);
    const shown = (): DataMap => {
      const { failed: _, results, ...fields } = result;
      const all = more.isSummary ? fields : { ...fields, results };
      // A short secret can be guessed from its hash.
      for (const name of Object.keys(all))
        if (/checksum|md5sum/.test(name) && !secrets.isEmpty) Reflect.set(all, name, MASK);
      if (printsResult && !result.failed && action.name === "debug") delete all.changed;
      return secrets.masked(fromPlain(isHidden ? { ...CENSORED, changed: result.changed } : all)) as DataMap;
    };
    const status = statusOf(result);
    const diffs = this.#diffs.splice(0);
    this.run.observer.report({
      task: this.heading,
      host: this.host,
      delegate: this.#delegate && secrets.mask(this.#delegate),
      status,
      printsResult: printsResult && this.task.args.get("quiet") !== true,
      isUnpredicted: this.#isUnpredicted && !more.isSummary,
      diffs: this.#isHidden || status !== "changed" ? [] : diffs.map((diff) => secrets.maskedDiff(diff)),
      seconds: (performance.now() - this.#started) / 1000,
      message: () => textOf(shown().get("msg") ?? shown().get("censored") ?? ""),
      json: (indent) => toJson(shown(), { indent, sortKeys: true }),
      ...more,
    });
    this.#isUnpredicted = false;
  }
}

/** `undefined` if the playbook is at fault. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof SpecwaveError) return undefined;
    throw error;
  }
}
