import type { Inventory } from "../../ansible/inventory/inventory.ts";
import type { HostTree } from "../../ansible/inventory/tree.ts";
import type { Project } from "../load/project.ts";
import type { RenderStatic } from "../load/tasks.ts";
import type { Result } from "../module/define.ts";
import { Connections } from "./connections.ts";
import { Evaluator } from "./evaluate.ts";
import { COUNTERS, type Counts, type Observer, type PlayOptions } from "./options.ts";
import { RunVariables, type Viewpoint } from "./variables.ts";

/** What lasts from the first play of a run to the last. */
export class RunState {
  readonly variables: RunVariables;
  readonly connections: Connections;
  readonly counts = new Map<string, Counts>();
  readonly failed = new Set<string>();
  readonly unreachable = new Set<string>();
  readonly inventoryEdits: ((tree: HostTree) => void)[] = [];
  /** The tasks with `poll: 0` whose logic runs here. */
  readonly jobs = new Map<string, { readonly result: Result; readonly ending: Promise<unknown> }>();
  /** Tasks are passed over until one has this name. */
  startAt: string | undefined;
  /** No later batch or play is to start. */
  isOver = false;
  /** `no_log` of ansible.cfg. */
  readonly hidesAll: boolean;
  readonly taskTimeout: number;
  readonly #isLenient: boolean;

  constructor(
    readonly project: Project,
    inventory: Inventory,
    readonly options: PlayOptions,
    readonly observer: Observer,
    readonly reloadInventory: () => Promise<Inventory>,
  ) {
    const { config } = project;
    this.variables = new RunVariables(project, inventory, options);
    this.connections = new Connections(config.root);
    this.startAt = options.startAtTask;
    this.taskTimeout = Number(config.get("defaults", "task_timeout", "ANSIBLE_TASK_TIMEOUT") ?? 0);
    this.hidesAll = config.getBoolean("defaults", "no_log", "ANSIBLE_NO_LOG") ?? false;
    this.#isLenient =
      options.release === "2.16" ||
      config.getBoolean("defaults", "allow_broken_conditionals", "ANSIBLE_ALLOW_BROKEN_CONDITIONALS") === true;
  }

  evaluator(viewpoint: Viewpoint): Evaluator {
    return new Evaluator(this.variables, viewpoint, this.#isLenient);
  }

  readonly renderStatic: RenderStatic = (written, play, context) =>
    this.evaluator({ play, context }).value(written) ?? null;

  count(host: string, ...counters: (keyof Counts)[]): void {
    const counts = this.counts.get(host) ?? (Object.fromEntries(COUNTERS.map((name) => [name, 0])) as Counts);
    for (const name of counters) counts[name]++;
    this.counts.set(host, counts);
  }

  isOut(host: string): boolean {
    return this.failed.has(host) || this.unreachable.has(host);
  }
}
