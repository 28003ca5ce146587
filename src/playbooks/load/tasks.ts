import { dirname, join, resolve } from "node:path";
import { tryStat } from "../../ansible/glob.ts";
import { type Data, type DataMap, originOf } from "../../core/data.ts";
import { Gatherer, type Origin, SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { FREE_FORM } from "../module/define.ts";
import { readArguments } from "./arguments.ts";
import { entriesOf, extend, itemsOf, KEYWORDS, refuseUnknown } from "./keywords.ts";
import { type Context, type Keywords, type Play, type Step, type Task, Unplayable, type Written } from "./model.ts";
import type { Project } from "./project.ts";
import { RoleLoader, type RoleRequest } from "./roles.ts";

/** Renders text that must be known before any host is: the name of an import or of a role. */
export type RenderStatic = (written: Written, play: Play, context: Context) => Data;

const DEEPEST = 200;
const ROLE_ARGUMENTS = ["name", "role", "allow_duplicates", "public", "rolespec_validate"];
const ROLE_FILES = ["tasks_from", "vars_from", "defaults_from", "handlers_from"];
const ENGINE_ARGUMENTS: Readonly<Record<string, readonly string[]>> = {
  import_tasks: [FREE_FORM, "file"],
  include_tasks: [FREE_FORM, "file", "apply"],
  import_role: [...ROLE_ARGUMENTS, ...ROLE_FILES],
  include_role: [...ROLE_ARGUMENTS, ...ROLE_FILES, "apply"],
  meta: [FREE_FORM],
};

/** Loads the tasks of one play, at first and at each include. */
export class TaskLoader {
  readonly roles: RoleLoader;

  constructor(
    readonly project: Project,
    readonly play: Play,
    readonly renderStatic: RenderStatic,
  ) {
    this.roles = new RoleLoader(this);
  }

  list(written: Written | undefined, context: Context, what = "tasks"): Step[] {
    const faults = new Gatherer();
    let isUnplayable = true;
    const steps = itemsOf(written, what).flatMap(
      (item) =>
        faults.attempt(() => {
          try {
            return this.#step(item, context);
          } catch (error) {
            isUnplayable &&= error instanceof Unplayable;
            throw error;
          }
        }) ?? [],
    );
    const { problems } = faults.toError();
    if (problems.length > 0) throw isUnplayable ? new Unplayable(problems) : new SpecwaveError(problems);
    return steps;
  }

  file(path: string, outer: Context, at: Origin): Step[] {
    if (outer.files.length > DEEPEST) {
      const message = `files include each other more than ${DEEPEST} deep`;
      throw new SpecwaveError({ at, message, hint: "end the circle, or give the include a `when`" });
    }
    const { written, encrypted } = this.project.readYaml(path, at);
    return this.list(written, { ...outer, files: [...outer.files, path], isSecret: encrypted }, "a file of tasks");
  }

  /** In a role, an import looks beside its own file first, and an include in the role's folder of tasks. */
  findFile(name: string, { role, files, isHandler }: Context, at: Origin, isImport = false): string {
    const subfolder = isHandler ? "handlers" : "tasks";
    const beside = files.map((file) => dirname(file)).reverse();
    const { folder } = this.play;
    const inRole = role
      ? [
          ...beside.slice(0, isImport ? 1 : 0),
          join(role.path, subfolder),
          ...beside.slice(0, 1),
          join(role.path, "tasks"),
          role.path,
        ]
      : [];
    const candidates = [...inRole, ...beside, folder, join(folder, "tasks")].map((each) =>
      this.project.config.resolvePath(name, each),
    );
    const found = candidates.find((path) => tryStat(path)?.isFile());
    if (found) return found;
    throw new SpecwaveError({
      at,
      message: `cannot find ${name}`,
      hint: `put it at ${this.project.label(candidates[0] ?? resolve(name))}`,
    });
  }

  /** A task that the engine adds, such as the one that gathers facts. */
  implicit(fields: Readonly<Record<string, Data>>, context: Context, at: Origin): Task {
    return this.#task(new Map(Object.entries(fields).map(([name, data]) => [name, { data, at }])), context, at);
  }

  #step({ data, at }: Written, outer: Context): Step {
    const entries = entriesOf(data, "a task", at);
    if (["block", "rescue", "always"].some((name) => entries.has(name))) return this.#block(entries, outer, at);
    const task = this.#task(entries, outer, at);
    const { type } = task.action;
    if (type !== "import_tasks" && type !== "import_role") return task;
    if (task.loop) {
      throw new Unplayable({
        at,
        message: `${type} cannot have a loop`,
        hint: `use ${type.replace("import", "include")}`,
      });
    }
    const rendered = [...task.args].map(
      ([name, value]) => [name, this.renderStatic({ data: value, at }, this.play, task.context)] as const,
    );
    const args: DataMap = new Map(rendered);
    if (type === "import_role") return this.roles.load(roleRequest(task, args), task.context);
    const file = this.findFile(fileOf(args, at), outer, at, true);
    return { kind: "block", body: this.file(file, task.context, at), rescue: [], always: [] };
  }

  #block(entries: Keywords, outer: Context, at: Origin): Step {
    refuseUnknown(entries, "block");
    if (!entries.has("block")) throw new Unplayable({ at, message: "`rescue` and `always` need a `block`" });
    const context = extend(outer, entries);
    const part = (name: string): Step[] => this.list(entries.get(name), context, name);
    return { kind: "block", body: part("block"), rescue: part("rescue"), always: part("always") };
  }

  #task(entries: Keywords, outer: Context, at: Origin): Task {
    const known: readonly string[] = KEYWORDS[outer.isHandler ? "handler" : "task"];
    const keywords = new Map([...entries].filter(([name]) => known.includes(name)));
    const [actionName, given] = actionOf(entries, known, at);
    if (keywords.has("local_action")) keywords.set("delegate_to", { data: "localhost", at });
    const context = extend(outer, keywords);
    const action = this.project.modules.resolve(actionName, { play: this.play, context, at });
    const { args, moreArgs } = readArguments(action, [keywords.get("args"), ...given]);
    if (action.type.startsWith("include_")) refuseUnknown(keywords, "include");
    refuseArguments(action.type, args, at);
    if (moreArgs[0] && action.type in ENGINE_ARGUMENTS)
      throw new Unplayable({
        at: moreArgs[0].at,
        message: `specwave lacks a template as the \`args\` of ${action.type}`,
        hint: "write them as a mapping",
      });
    const control = keywords.get("loop_control");
    if (control) refuseUnknown(entriesOf(control.data, "loop_control", control.at), "loop_control");
    const register = keywords.get("register");
    if (register && !/^[A-Za-z_]\w*$/.test(String(register.data))) {
      throw new Unplayable({
        at: register.at,
        message: "`register` must be a variable's name",
        hint: "use letters, digits and _",
      });
    }
    const written = keywords.get("name")?.data ?? undefined;
    const name = written === undefined ? undefined : String(written);
    return {
      kind: "task",
      at,
      name,
      actionName,
      action,
      args,
      moreArgs,
      keywords,
      loop: loopOf(entries, at),
      context,
      outer,
    };
  }
}

function loopOf(entries: Keywords, at: Origin): Task["loop"] {
  const [first, second] = [...entries].filter(
    ([name, { data }]) => name.startsWith("with_") || (name === "loop" && data !== null),
  );
  if (second)
    throw new Unplayable({ at, message: `a task can have one loop, and this has ${first?.[0]} and ${second[0]}` });
  return first && { ...first[1], lookup: first[0] === "loop" ? undefined : first[0].slice("with_".length) };
}

/** The module's name, and what was written as its arguments. */
function actionOf(entries: Keywords, known: readonly string[], at: Origin): [string, Written[]] {
  const isAction = (name: string): boolean =>
    /^(local_)?action$/.test(name) || !(known.includes(name) || name.startsWith("with_"));
  const [first, second] = [...entries].filter(([name]) => isAction(name));
  if (!first) throw new Unplayable({ at, message: "this task names no module" });
  if (second) {
    const message = `a task can have one module, and this has ${first[0]} and ${second[0]}`;
    throw new Unplayable({ at: second[1].at, message, hint: didYouMean(second[0], known) });
  }
  const [name, written] = first;
  if (!/^(local_)?action$/.test(name)) return [name, [written]];
  const { data } = written;
  const line = data instanceof Map ? data.get("module") : data;
  const [, module, rest] = (typeof line === "string" && /^\s*(?:module=)?(\{\{.*?\}\}|\S+)\s*(.*)$/s.exec(line)) || [];
  if (module === undefined)
    throw new Unplayable({ at: written.at, message: `${name} must start with a module's name` });
  const others: DataMap = new Map(
    data instanceof Map ? [...data].filter(([key]) => key !== "module" && key !== "args") : [],
  );
  const nested = data instanceof Map ? data.get("args") : undefined;
  return [module, [rest || null, others, nested ?? null].map((each) => ({ data: each, at: written.at }))];
}

function refuseArguments(action: string, args: DataMap, at: Origin): void {
  const known = ENGINE_ARGUMENTS[action];
  const unknown = known && [...args.keys()].map(String).find((name) => !known.includes(name));
  if (!known || unknown === undefined) return;
  const message = unknown === FREE_FORM ? `${action} needs name=ROLE` : `${action} has no parameter "${unknown}"`;
  throw new Unplayable({ at: originOf(args, unknown)?.key ?? at, message, hint: didYouMean(unknown, known) });
}

export function fileOf(args: DataMap, at: Origin): string {
  const file = args.get("file") ?? args.get(FREE_FORM);
  if (typeof file === "string" && file.trim() !== "") return file.trim();
  throw new Unplayable({ at, message: "this names no file of tasks" });
}

/** What `import_role` or `include_role` asks for, from its rendered arguments. */
export function roleRequest({ action, keywords, at }: Task, args: DataMap): RoleRequest {
  const name = args.get("name") ?? args.get("role");
  if (typeof name !== "string") throw new Unplayable({ at, message: `${action.type} needs a role's name` });
  return { name, at, options: args, keywords, how: action.type === "import_role" ? "import" : "include" };
}
