// Runs a play on one batch of hosts. Each task ends on all of them before the next starts.
import pLimit from "p-limit";
import { wildcardToRegex } from "../../ansible/glob.ts";
import { type Data, fromPlain } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { maskText } from "../../core/secret.ts";
import {
  type Block,
  type Play,
  type Role,
  type RoleStep,
  type Step,
  type Task,
  tasksOf,
  titleOf,
} from "../load/model.ts";
import { TaskLoader } from "../load/tasks.ts";
import { argumentSpecOf } from "./argspec.ts";
import { Notifications } from "./handlers.ts";
import { Inclusions } from "./includes.ts";
import { runMeta } from "./meta.ts";
import type { Heading } from "./options.ts";
import { TaskSecrets } from "./secrets.ts";
import type { RunState } from "./state.ts";
import { isSelected } from "./tags.ts";
import { attempt, HostTask, type Outcome } from "./task.ts";
import { literalLayer } from "./variables.ts";

type Hosts = readonly string[];

/** Handlers may notify each other, but not for ever. */
const MOST_FLUSH_ROUNDS = 100;

/** A step takes the hosts that reach it, and gives those that have not failed in it. */
export class Batch {
  /** The hosts that do nothing more in this play. */
  readonly ended = new Set<string>();
  /** The hosts that `end_role` has sent to the end of a role. */
  readonly leaving = new Map<string, Role>();
  /** `end_play` was reached, so no later batch starts. */
  endsPlay = false;
  /** The hosts that fail at their next step, because another has. */
  readonly #doomed = new Set<string>();
  readonly #beyondRescue = new Set<string>();
  readonly #loader: TaskLoader;
  readonly #notifications: Notifications;
  /** For each role's key, the hosts on which it has run a task, and those on which it has also ended. */
  readonly #rolesBegun = new Map<string, Set<string>>();
  readonly #rolesDone = new Map<string, Set<string>>();
  readonly #inTurn: ReturnType<typeof pLimit>;
  #magicFor = -1;

  constructor(
    readonly run: RunState,
    readonly play: Play,
    readonly hosts: Hosts,
    readonly about: { readonly name: string; readonly allHosts: Hosts; readonly mostFailing?: number },
  ) {
    this.#loader = new TaskLoader(run.project, play, run.renderStatic);
    this.#notifications = new Notifications(run, play);
    this.#inTurn = pLimit(run.options.forks);
  }

  /** With the strategy `free`, this is called for each host by itself. */
  async runSections(hosts: Hosts, forcesHandlers: boolean): Promise<void> {
    let alive = await this.#validateArguments(await this.#gatherFacts(hosts));
    for (const section of this.play.sections) {
      const passed = new Set(await this.#steps(section, alive, false));
      alive = (await this.flush(forcesHandlers ? alive : [...passed], false)).filter((host) => passed.has(host));
    }
  }

  /** Runs the notified handlers, in the order of their definition. */
  async flush(hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
    let alive = hosts;
    for (let round = 0, hasRun = true; hasRun; round++) {
      hasRun = false;
      for (const handler of this.play.handlers) {
        const due = this.#notifications.take(handler, alive);
        if (due.length === 0) continue;
        if (round === MOST_FLUSH_ROUNDS)
          throw new SpecwaveError({ at: handler.at, message: "handlers notify each other in a circle" });
        hasRun = true;
        alive = without(alive, due, await this.#steps([handler], due, isRescuable));
      }
    }
    return alive;
  }

  async #gatherFacts(hosts: Hosts): Promise<Hosts> {
    const { run, play } = this;
    const { keywords, context, at } = play;
    const policy = run.project.config.get("defaults", "gathering", "ANSIBLE_GATHERING") ?? "implicit";
    if (!(run.evaluator({ play, context }).flag(keywords.get("gather_facts")) ?? policy !== "explicit")) return hosts;
    const args = ["gather_subset", "gather_timeout", "fact_path"].filter((name) => keywords.has(name));
    const fields = {
      name: "Gathering Facts",
      "ansible.builtin.gather_facts": new Map(args.map((name) => [name, keywords.get(name)?.data ?? null])),
      tags: context.tags.length === 0 ? "always" : null,
    };
    const task = this.#loader.implicit(fields, context, at);
    const due = hosts.filter((host) => policy !== "smart" || !run.variables.hasGathered(host));
    return due.length > 0 && isSelected(run, play, task.context)
      ? without(hosts, due, await this.#task(task, due, false))
      : hosts;
  }

  async #validateArguments(hosts: Hosts): Promise<Hosts> {
    const { context, at } = this.play;
    const spec = argumentSpecOf(this.run, this.play);
    if (!spec) return hosts;
    const fields = {
      name: `Validating arguments against arg spec ${spec.name}`,
      "ansible.builtin.validate_argument_spec": new Map([["argument_spec", spec.options]]),
      tags: context.tags.length === 0 ? "always" : null,
    };
    return this.#steps([this.#loader.implicit(fields, context, at)], hosts, false);
  }

  async #steps(steps: readonly Step[], hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
    let alive = hosts;
    for (const step of steps) {
      alive = this.#spare(alive, isRescuable);
      const active =
        this.ended.size + this.leaving.size === 0
          ? alive
          : alive.filter((host) => !this.ended.has(host) && !this.leaving.has(host));
      if (active.length === 0) break;
      this.run.options.signal.throwIfAborted();
      if (step.kind === "block") alive = without(alive, active, await this.#block(step, active, isRescuable));
      else if (step.kind === "role") alive = without(alive, active, await this.#role(step, active, isRescuable));
      else if (this.#isDue(step)) alive = without(alive, active, await this.#task(step, active, isRescuable));
    }
    return this.#spare(alive, isRescuable);
  }

  #spare(hosts: Hosts, isRescuable: boolean): Hosts {
    if (this.#doomed.size === 0) return hosts;
    return hosts.filter((host) => {
      const isDoomed = this.#doomed.delete(host);
      if (isDoomed && !isRescuable) this.run.failed.add(host);
      return !isDoomed;
    });
  }

  #isDue(task: Task): boolean {
    const { run, play } = this;
    if (!isSelected(run, play, task.context)) return false;
    if (run.startAt === undefined) return true;
    const wanted = wildcardToRegex(run.startAt);
    if (![task.name ?? "", titleOf(task)].some((name) => name === run.startAt || wanted.test(name))) return false;
    run.startAt = undefined;
    return true;
  }

  async #block({ body, rescue: written, always }: Block, hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
    // Tags that leave a rescue no task leave the failure standing.
    const rescue = written.flatMap(tasksOf).some(({ context }) => isSelected(this.run, this.play, context))
      ? written
      : [];
    const passed = new Set(await this.#steps(body, hosts, isRescuable || rescue.length > 0));
    const reachable = (): Hosts => hosts.filter((host) => !this.run.unreachable.has(host));
    const failed =
      rescue.length === 0 ? [] : reachable().filter((host) => !passed.has(host) && !this.#beyondRescue.has(host));
    for (const host of await this.#steps(rescue, failed, isRescuable)) passed.add(host);
    const after = always.length === 0 ? hosts : await this.#steps(always, reachable(), isRescuable);
    return after.length === passed.size && always.length === 0 ? after : after.filter((host) => passed.has(host));
  }

  async #role({ role, dependencies, body }: RoleStep, hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
    const alive = await this.#steps(dependencies, hosts, isRescuable);
    const done = setAt(this.#rolesDone, role.key);
    const due = role.allowsDuplicates ? alive : alive.filter((host) => !done.has(host));
    const passed = await this.#steps(body, due, isRescuable);
    for (const host of passed) if (this.#rolesBegun.get(role.key)?.has(host)) done.add(host);
    for (const host of due) if (this.leaving.get(host) === role) this.leaving.delete(host);
    return without(alive, due, passed);
  }

  async #task(task: Task, hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
    const { run, play } = this;
    const { context, action } = task;
    this.#refreshMagic();
    if (action.type === "meta") return runMeta(this, task, hosts, isRescuable);
    const first = run.evaluator({ play, context, host: hosts[0] });
    const heading: Heading = {
      title: titleOf(task, this.#nameOf(task, hosts[0])),
      at: task.at,
      isHandler: context.isHandler,
      isInclude: action.type.startsWith("include_"),
    };
    const isShared = attempt(() => first.flag(context.keywords.get("run_once")));
    const isOnce = isShared || (action.type === "module" && action.module.runsOnce);
    const inclusions = heading.isInclude ? new Inclusions(this.#loader, task) : undefined;
    const throttle = attempt(() => first.number(context.keywords.get("throttle")));
    const throttled = pLimit(throttle && throttle >= 1 ? Math.floor(throttle) : Number.POSITIVE_INFINITY);
    const runners = isOnce ? hosts.slice(0, 1) : hosts;
    const execute = (host: string): Promise<Outcome> => {
      run.options.signal.throwIfAborted();
      return new HostTask(run, play, task, host, heading, inclusions?.prepare).execute();
    };
    const settled = await Promise.allSettled(runners.map((host) => throttled(() => this.#inTurn(execute, host))));
    const outcomes = settled.map((each) => {
      if (each.status === "rejected") throw each.reason;
      return each.value;
    });
    run.variables.editInventory(run.inventoryEdits.splice(0));
    if (outcomes.some(({ status }) => status === "changed")) run.variables.forgetFiles();
    // Those that are elsewhere in the play, such as in a rescue, get the result too.
    for (const host of isShared ? this.hosts : []) if (host !== hosts[0]) outcomes[0]?.shareWith(host);
    const lost = new Set(
      runners.filter((host, index) => !this.#account(task, host, outcomes[index] as Outcome, isRescuable, !inclusions)),
    );
    let alive = lost.size === 0 ? hosts : hosts.filter((host) => !lost.has(host));
    if (lost.size > 0) {
      const isFatal =
        attempt(() => first.flag(context.keywords.get("any_errors_fatal"))) ??
        run.project.config.getBoolean("defaults", "any_errors_fatal", "ANSIBLE_ANY_ERRORS_FATAL");
      this.#spreadFailure(lost, alive, isRescuable, { isFatal: Boolean(isFatal), isOnce: Boolean(isOnce) });
    }
    for (const { what, steps, hosts: asking } of inclusions?.all ?? []) {
      for (const host of asking) run.count(host, "ok");
      run.observer.included?.(heading, new TaskSecrets().mask(what), asking);
      const isAlive = new Set(alive);
      const due = asking.filter((host) => isAlive.has(host));
      alive = without(alive, due, await this.#steps(steps, due, isRescuable));
    }
    return alive;
  }

  #nameOf({ name, context, at }: Task, host: string | undefined): string | undefined {
    if (!name?.includes("{")) return name;
    const { run, play } = this;
    const rendered = attempt(() => run.variables.at({ play, context, host }).scope.renderText(name, { at }));
    return rendered ? new TaskSecrets().mask(maskText(rendered)) : name;
  }

  /** Counts an outcome, and says whether the host goes on. */
  #account(task: Task, host: string, outcome: Outcome, isRescuable: boolean, countsOk: boolean): boolean {
    const { run } = this;
    const { status, result, isIgnored, isLacking } = outcome;
    const { role } = task.context;
    if (role && status !== "skipped") setAt(this.#rolesBegun, role.key).add(host);
    for (const name of outcome.notifies) this.#notifications.add(name, host, task);
    if (status === "skipped") run.count(host, "skipped");
    else if (isIgnored || status === "ok" || status === "changed") {
      if (countsOk || isIgnored) run.count(host, "ok");
      if (isIgnored) run.count(host, "ignored");
      if (result.changed) run.count(host, "changed");
    } else {
      if (status === "unreachable") {
        run.count(host, "unreachable");
        run.unreachable.add(host);
        this.ended.add(host);
      } else this.fail(host, task, outcome.stored(), isRescuable && !isLacking, outcome.isNotIncluded);
      if (isLacking) this.#beyondRescue.add(host);
      return false;
    }
    return true;
  }

  fail(host: string, task: Task, result: Data, isRescued: boolean, countsAsFailed = false): void {
    const { run } = this;
    run.count(host, isRescued && !countsAsFailed ? "rescued" : "failed");
    if (!isRescued) return void run.failed.add(host);
    const written = (name: string): Data =>
      task.keywords.get(name)?.data ?? task.context.keywords.get(name)?.data ?? null;
    const about = literalLayer({
      ...Object.fromEntries(
        ["delegate_to", "ignore_errors", "loop", "notify", "register"].map((name) => [name, written(name)]),
      ),
      name: this.#nameOf(task, host) ?? "",
      when: task.context.when.map(({ data }) => data),
      vars: written("vars") ?? {},
      action: task.actionName,
      args: task.args,
      tags: task.context.tags.map(({ data }) => data),
    });
    run.variables.set(
      host,
      "set_fact",
      fromPlain({ ansible_failed_task: about, ansible_failed_result: result }) as Map<Data, Data>,
      false,
    );
  }

  #spreadFailure(
    lost: ReadonlySet<string>,
    others: Hosts,
    isRescuable: boolean,
    { isFatal, isOnce }: { isFatal: boolean; isOnce: boolean },
  ): void {
    const { run, hosts, about } = this;
    const failing = hosts.filter((host) => run.failed.has(host)).length;
    const isTooMany = about.mostFailing !== undefined && (failing * 100) / hosts.length > about.mostFailing;
    const stopsAll = isTooMany || (isFatal && (!isRescuable || [...lost].some((host) => run.isOut(host))));
    const doomed = stopsAll ? hosts.filter((host) => !run.isOut(host)) : isFatal || isOnce ? others : [];
    for (const host of doomed) {
      this.#doomed.add(host);
      // Only the host that ran a `run_once` task gets to its rescue.
      if (isFatal && !stopsAll) continue;
      this.#beyondRescue.add(host);
      run.failed.add(host);
    }
    if (!stopsAll) return;
    run.isOver = true;
    run.observer.note?.("NO MORE HOSTS LEFT");
  }

  /** The lists of hosts are made anew only when one has dropped out. */
  #refreshMagic(): void {
    const { run, about } = this;
    const out = run.failed.size + run.unreachable.size + this.ended.size;
    if (out === this.#magicFor) return;
    this.#magicFor = out;
    const left = (hosts: Hosts): Hosts =>
      out === 0 ? hosts : hosts.filter((host) => !run.isOut(host) && !this.ended.has(host));
    const batch = left(this.hosts);
    const lists = {
      ansible_play_hosts_all: about.allHosts,
      ansible_play_hosts: left(about.allHosts),
      ansible_play_batch: batch,
      play_hosts: batch,
    };
    run.variables.playMagic = new Map([
      ...literalLayer({ ansible_play_name: about.name }),
      ...(Object.entries(lists) as [string, string[]][]),
    ]);
  }
}

/** `hosts` without those of `tried` that have not `passed`. */
function without(hosts: Hosts, tried: Hosts, passed: Hosts): Hosts {
  if (tried.length === passed.length) return hosts;
  const lost = new Set(tried);
  for (const host of passed) lost.delete(host);
  return hosts.filter((host) => !lost.has(host));
}

function setAt(sets: Map<string, Set<string>>, key: string): Set<string> {
  const set = sets.get(key) ?? new Set<string>();
  sets.set(key, set);
  return set;
}
