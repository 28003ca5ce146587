import { toJson } from "../../ansible/dump.ts";
import type { DataMap } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { entriesOf, extend, refuseUnknown, varsOf } from "../load/keywords.ts";
import type { Context, Step, Task } from "../load/model.ts";
import { fileOf, roleRequest, type TaskLoader } from "../load/tasks.ts";
import { renderArguments } from "./arguments.ts";
import { unsealed } from "./secrets.ts";
import { NotIncluded, type Prepare } from "./task.ts";

interface Inclusion {
  /** The file or the role. */
  readonly what: string;
  readonly steps: readonly Step[];
  readonly hosts: string[];
}

/** What the hosts of one `include_tasks` or `include_role` ask for. Those that ask for the same run it together. */
export class Inclusions {
  readonly #found = new Map<string, Inclusion>();
  readonly #asked = new Map<string, number>();

  constructor(
    private readonly loader: TaskLoader,
    private readonly task: Task,
  ) {}

  get all(): Inclusion[] {
    return [...this.#found.values()];
  }

  readonly prepare: Prepare = (call) => async () => {
    const args = unsealed(renderArguments(this.task.args, call, ["apply"])) as DataMap;
    const own = call.evaluator.viewpoint.own ?? [];
    const request = toJson([args, ...own]);
    // A loop may have the same item twice.
    const turn = this.#asked.get(call.host + request) ?? 0;
    this.#asked.set(call.host + request, turn + 1);
    const inclusion = this.#found.get(turn + request) ?? this.#loadOrFail(args, own);
    inclusion.hosts.push(call.host);
    this.#found.set(turn + request, inclusion);
    if (this.task.action.type === "include_role") return { changed: false, include_args: args };
    return { changed: false, include: fileOf(args, this.task.at) };
  };

  #loadOrFail(args: DataMap, loopVariables: readonly DataMap[]): Inclusion {
    try {
      return this.#load(args, loopVariables);
    } catch (error) {
      throw error instanceof SpecwaveError ? new NotIncluded(error.problems) : error;
    }
  }

  /** The include's own keywords stay with it. Its `vars` and its item go to the tasks, as parameters. */
  #load(args: DataMap, loopVariables: readonly DataMap[]): Inclusion {
    const { loader, task } = this;
    const { outer, context: own, at } = task;
    const apply = entriesOf(task.args.get("apply") ?? new Map(), "apply", at);
    refuseUnknown(apply, "block");
    const params = [...outer.params, varsOf(task.keywords.get("vars")), ...loopVariables].filter(
      (layer) => layer.size > 0,
    );
    const context: Context = extend({ ...outer, collections: own.collections, params }, apply);
    if (task.action.type === "include_role") {
      const step = loader.roles.load(roleRequest(task, args), context);
      return { what: step.role.fullName, steps: [step], hosts: [] };
    }
    const file = loader.findFile(fileOf(args, at), outer, at);
    return { what: file, steps: loader.file(file, context, at), hosts: [] };
  }
}
