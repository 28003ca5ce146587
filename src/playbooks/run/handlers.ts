import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { asList, type Play, type Task } from "../load/model.ts";
import type { RunState } from "./state.ts";
import { attempt } from "./task.ts";

/** The handlers that each host of a batch has been notified of. */
export class Notifications {
  /** By host. A name is looked up at the flush, as a role that is used again until then brings its handlers again. */
  readonly #names = new Map<string, Set<string>>();
  readonly #pending = new Map<Task, Set<string>>();
  /** For each name, until an include adds handlers. */
  readonly #matches = new Map<string, { readonly count: number; readonly handlers: readonly Task[] }>();

  constructor(
    private readonly run: RunState,
    private readonly play: Play,
  ) {}

  add(name: string, host: string, by: Task): void {
    const handlers = this.#find(name);
    if (handlers.length === 0) {
      const problem = {
        at: by.at,
        message: `no handler is named "${name}", and none listens to it`,
        hint: didYouMean(
          name,
          this.play.handlers.flatMap((each) => each.name ?? []),
        ),
      };
      if (
        this.run.project.config.getBoolean(
          "defaults",
          "error_on_missing_handler",
          "ANSIBLE_ERROR_ON_MISSING_HANDLER",
        ) ??
        true
      )
        throw new SpecwaveError(problem);
      this.run.observer.warn(problem.message);
    }
    this.#names.set(host, (this.#names.get(host) ?? new Set<string>()).add(name));
  }

  /** Those of `hosts` that wait for this handler, and from now on no longer do. */
  take(handler: Task, hosts: readonly string[]): string[] {
    for (const host of this.#names.size > 0 ? hosts : []) {
      for (const each of [...(this.#names.get(host) ?? [])].flatMap((name) => this.#find(name)))
        this.#pending.set(each, (this.#pending.get(each) ?? new Set<string>()).add(host));
      this.#names.delete(host);
    }
    const waiting = this.#pending.get(handler);
    return waiting?.size ? hosts.filter((host) => waiting.delete(host)) : [];
  }

  /** Of several with one name, the first of the last list counts. That holds among listeners too. */
  #find(name: string): readonly Task[] {
    const { play, run } = this;
    const known = this.#matches.get(name);
    if (known?.count === play.handlers.length) return known.handlers;
    const lists = [...new Set(play.handlers.map(({ outer }) => outer))].reverse();
    const lastFirst = lists
      .flatMap((list) => play.handlers.filter(({ outer }) => outer === list))
      .map((handler) => {
        const { name: written, at, context } = handler;
        return {
          handler,
          own: written && attempt(() => String(run.renderStatic({ data: written, at }, play, context))),
        };
      });
    const named = lastFirst.find(
      ({ handler: { context }, own }) =>
        own && [own, `${context.role?.name} : ${own}`, `${context.role?.fullName} : ${own}`].includes(name),
    );
    const listeners = lastFirst.filter(({ handler }) => asList(handler.keywords.get("listen")?.data).includes(name));
    const distinct = listeners.filter(
      ({ own }, index) => !own || listeners.findIndex((other) => other.own === own) === index,
    );
    const handlers = [...(named ? [named] : []), ...distinct].map(({ handler }) => handler);
    this.#matches.set(name, { count: play.handlers.length, handlers });
    return handlers;
  }
}
