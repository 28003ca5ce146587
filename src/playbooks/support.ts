// What a playbook needs and specwave lacks, as far as can be told before it runs.
import { join } from "node:path";
import { globFiles } from "../ansible/glob.ts";
import { holdsJinja } from "../ansible/render/templates.ts";
import { type Data, originOf } from "../core/data.ts";
import { formatProblem, type Problem, SpecwaveError } from "../core/errors.ts";
import { entriesOf, extend } from "./load/keywords.ts";
import { type Play, type Step, type Task, Unplayable, type Written } from "./load/model.ts";
import { fileOf, roleRequest, TaskLoader } from "./load/tasks.ts";
import { asChoice, choicesOf, lackingParameter, parameterOf, takesAnyArgument } from "./module/arguments.ts";
import { FREE_FORM } from "./module/define.ts";
import { findBuiltIn } from "./modules/index.ts";
import { META_ACTIONS } from "./run/meta.ts";
import { hostsOf, STRATEGIES, strategyOf, unknownPromptFields } from "./run/play.ts";
import type { RunState } from "./run/state.ts";
import { isSelected } from "./run/tags.ts";
import { BECOME_METHODS, CONNECTIONS, pluginName } from "./run/target.ts";
import { attempt } from "./run/task.ts";
import { lackingSettings } from "./settings.ts";

export interface Lack extends Problem {
  /** No condition stands before it. */
  readonly isSure: boolean;
}

const isLiteral = (data: Data | undefined): data is string | boolean =>
  typeof data === "boolean" || (typeof data === "string" && !holdsJinja(data));

function argumentLacks({ action, args, at }: Task): Lack[] {
  if (action.type === "lacking") return [{ ...action.problem, isSure: true }];
  const meta = String(args.get(FREE_FORM));
  if (action.type === "meta" && !META_ACTIONS.includes(meta))
    return [{ at, message: `there is no meta action "${meta}"`, isSure: true }];
  if (action.type !== "module") return [];
  const { name, module } = action;
  return [...args].flatMap(([key, value]): Lack[] => {
    const [parameter, schema] = parameterOf(module, String(key));
    const isHandedOn =
      module.handsOnTo?.some((other) => parameterOf(other, String(key))[1]) ?? takesAnyArgument(module);
    const place = originOf(args, key)?.key ?? at;
    if (!schema) {
      if (isHandedOn || value === null || (key === FREE_FORM && !isLiteral(value))) return [];
      return [
        {
          at: place,
          ...lackingParameter(name, module, parameter),
          isSure: typeof value !== "string" || !/\bomit\b/.test(value),
        },
      ];
    }
    const choices = choicesOf(schema);
    if (!isLiteral(value)) return [];
    if (choices ? choices.includes(asChoice(value, choices)) : !module.lacks?.[parameter]?.test(String(value)))
      return [];
    return [
      {
        at: place,
        message: `specwave's ${name} has no ${parameter} "${value}"`,
        hint: choices && `choose from: ${choices.join(", ")}`,
        isSure: true,
      },
    ];
  });
}

function keywordLacks({ action, context: { keywords, moduleDefaults } }: Task): Lack[] {
  const unless = (name: string, known: RegExp): Lack[] => {
    const { data, at } = keywords.get(name) ?? {};
    return isLiteral(data) && !known.test(pluginName(String(data)))
      ? [{ at, message: `specwave lacks ${name}: ${data}`, isSure: true }]
      : [];
  };
  // No built-in module is in a group, but one in `library/` may stand in for a collection's that is.
  const isOwn = action.type === "module" && findBuiltIn(action.name)?.module !== action.module;
  const groups = (isOwn ? moduleDefaults : []).flatMap(({ data, at }) =>
    [...(data instanceof Map ? data.keys() : [])]
      .filter((key) => String(key).startsWith("group/"))
      .map((key) => ({ at, message: `specwave lacks module_defaults for ${key}`, isSure: true })),
  );
  return [
    ...unless("connection", CONNECTIONS),
    ...unless("become_method", BECOME_METHODS),
    ...unless("debugger", /^never$/),
    ...groups,
  ];
}

/** Walks a play, and follows each include whose name is no template. */
class Survey {
  readonly lacks: Lack[] = [];
  readonly #loader: TaskLoader;
  readonly #seen = new Set<string>();
  /** A `meta` may have ended the play by now. */
  #mayHaveEnded = false;

  constructor(
    private readonly run: RunState,
    private readonly play: Play,
  ) {
    // An include adds its handlers and variables to the play that loads it.
    this.#loader = new TaskLoader(
      run.project,
      { ...play, roles: [...play.roles], handlers: [...play.handlers] },
      run.renderStatic,
    );
  }

  all(isSure: boolean): Lack[] {
    this.#walk(this.play.sections.flat(), isSure);
    this.#walk(this.#loader.play.handlers, false);
    return this.lacks;
  }

  #walk(steps: readonly Step[], isSure: boolean): void {
    for (const step of steps) {
      if (step.kind === "task") this.#task(step, isSure);
      else if (step.kind === "role") this.#walk([...step.dependencies, ...step.body], isSure);
      else for (const part of [step.body, step.rescue, step.always]) this.#walk(part, isSure && part !== step.rescue);
    }
  }

  #task(task: Task, isReached: boolean): void {
    const { context, loop, action, args } = task;
    const hasItems =
      !loop ||
      (Array.isArray(loop.data) &&
        loop.data.some((item) => typeof item !== "string" || !holdsJinja(item)) &&
        [undefined, "items"].includes(loop.lookup));
    const isTrue = ({ data }: Written): boolean => data === true;
    const isStarted =
      isReached &&
      !this.#mayHaveEnded &&
      context.when.every(isTrue) &&
      attempt(() => isSelected(this.run, this.play, context)) === true;
    const isSure = isStarted && hasItems;
    if (loop?.lookup && !this.run.variables.hasLookup(loop.lookup))
      this.lacks.push({ at: loop.at, message: `specwave lacks the lookup of with_${loop.lookup}`, isSure: isStarted });
    for (const lack of [...argumentLacks(task), ...keywordLacks(task)])
      this.lacks.push({ ...lack, isSure: isSure && lack.isSure });
    if (action.type === "meta" && String(args.get(FREE_FORM)).startsWith("end_")) this.#mayHaveEnded = true;
    if (action.type === "include_tasks" || action.type === "include_role") this.#follow(task, isSure);
  }

  #follow(task: Task, isSure: boolean): void {
    const { args, outer, at } = task;
    if (![...args].every(([name, value]) => name === "apply" || isLiteral(value))) {
      // A name that is a template may be that of any file of the role.
      const folder = task.action.type === "include_tasks" && outer.role && join(outer.role.path, "tasks");
      const files = folder ? globFiles("*.y*ml", folder).filter((name) => !name.startsWith("main.")) : [];
      for (const file of files) this.#follow({ ...task, args: new Map([["file", file]]) }, false);
      return;
    }
    const key = JSON.stringify([outer.role?.path ?? at.file, [...args.values()], isSure]);
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    const loader = this.#loader;
    try {
      const context = extend(
        { ...outer, vars: task.context.vars },
        entriesOf(args.get("apply") ?? new Map(), "apply", at),
      );
      const isRole = task.action.type === "include_role";
      this.#walk(
        isRole
          ? [loader.roles.load(roleRequest(task, args), context)]
          : loader.file(loader.findFile(fileOf(args, at), outer, at), context, at),
        isSure,
      );
    } catch (error) {
      // A file that is missing may be made by an earlier task, and fails only its host.
      if (error instanceof Unplayable) this.lacks.push(...error.problems.map((problem) => ({ ...problem, isSure })));
      else if (!(error instanceof SpecwaveError)) throw error;
    }
  }
}

/** Each lack once, in the order of the playbook. */
export function lacksOf(run: RunState, plays: readonly Play[]): Lack[] {
  const found = new Map<string, Lack>();
  for (const problem of lackingSettings(run.project.config)) found.set(problem.message, { ...problem, isSure: true });
  for (const play of plays) {
    const hasHosts = run.options.startAtTask === undefined && Boolean(attempt(() => hostsOf(run, play).length));
    const strategy = attempt(() => strategyOf(run, play)) ?? "linear";
    const own = [
      ...(STRATEGIES.test(strategy) ? [] : [`the strategy ${strategy}`]),
      ...unknownPromptFields(play).map((field) => `${field} in vars_prompt`),
    ].map((what) => ({ at: play.at, message: `specwave lacks ${what}`, isSure: true }));
    // These keywords would be passed over in silence, so no condition excuses them.
    const lacks = new Survey(run, play)
      .all(hasHosts)
      .map((lack) => (/lacks (debugger|module_defaults)/.test(lack.message) ? { ...lack, isSure: true } : lack));
    for (const lack of [...own, ...lacks]) {
      const key = formatProblem(lack);
      found.set(key, { ...lack, isSure: lack.isSure || (found.get(key)?.isSure ?? false) });
    }
  }
  return [...found.values()];
}
