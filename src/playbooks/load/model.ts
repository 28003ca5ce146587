// A playbook as it is loaded. Nothing in it is rendered yet.
import type { Data, DataMap } from "../../core/data.ts";
import { type Origin, type Problem, SpecwaveError } from "../../core/errors.ts";
import type { AnyModule } from "../module/define.ts";

/** A fault for which ansible-playbook exits with 4: the text is no playbook, or it needs what specwave lacks. */
export class Unplayable extends SpecwaveError {}

export interface Written {
  readonly data: Data;
  readonly at: Origin;
}

export type Keywords = ReadonlyMap<string, Written>;

/** What a task takes from the play, the roles, the imports and the blocks around it. Lists start with the outermost. */
export interface Context {
  /** Those of which the nearest wins, such as `become`. */
  readonly keywords: Keywords;
  readonly when: readonly Written[];
  readonly tags: readonly Written[];
  readonly environment: readonly Written[];
  readonly moduleDefaults: readonly Written[];
  readonly vars: readonly DataMap[];
  /** The parameters of roles and includes, which beat `set_fact`. */
  readonly params: readonly DataMap[];
  readonly collections: readonly string[];
  readonly role?: Role;
  /** The files that led here. */
  readonly files: readonly string[];
  readonly isHandler: boolean;
  /** The file was encrypted, so all that it gives a module is secret. */
  readonly isSecret?: boolean;
}

/** One use of a role. */
export interface Role {
  readonly name: string;
  /** With its collection, if it has one. */
  readonly fullName: string;
  readonly collection?: string;
  readonly path: string;
  /** The role that includes it or depends on it. */
  readonly parent?: Role;
  /** The roles that have included it, the nearest first. */
  readonly includers: readonly Role[];
  readonly dependencies: Role[];
  readonly defaults: DataMap;
  readonly vars: DataMap;
  /** The `vars` beside its name. */
  readonly entryVars: DataMap;
  /** Uses with the same key run once on a host, unless `allowsDuplicates`. */
  readonly key: string;
  readonly allowsDuplicates: boolean;
}

/** What the engine does itself, with no module. */
export const ENGINE_ACTIONS = ["include_tasks", "include_role", "import_tasks", "import_role", "meta"] as const;

export type Action =
  | { readonly type: (typeof ENGINE_ACTIONS)[number] }
  | { readonly type: "module"; readonly name: string; readonly module: AnyModule }
  | { readonly type: "lacking"; readonly problem: Problem }
  // The name is a template, as in `action: "{{ ansible_pkg_mgr }} name=git"`.
  | { readonly type: "templated" };

export interface Task {
  readonly kind: "task";
  readonly at: Origin;
  readonly name?: string;
  /** The module's name as written. */
  readonly actionName: string;
  readonly action: Action;
  readonly args: DataMap;
  /** Templates that each give a mapping of more arguments. */
  readonly moreArgs: readonly Written[];
  readonly keywords: Keywords;
  readonly loop?: Written & { readonly lookup?: string };
  /** With the task's own keywords. */
  readonly context: Context;
  /** Without them: what the tasks of an include start from. */
  readonly outer: Context;
}

export interface Block {
  readonly kind: "block";
  readonly body: readonly Step[];
  readonly rescue: readonly Step[];
  readonly always: readonly Step[];
}

export interface RoleStep {
  readonly kind: "role";
  readonly role: Role;
  readonly dependencies: readonly Step[];
  readonly body: readonly Step[];
}

export type Step = Task | Block | RoleStep;

export interface Play {
  readonly at: Origin;
  /** `playbook_dir`. */
  readonly folder: string;
  readonly keywords: Keywords;
  readonly context: Context;
  /** Its `vars`, then those of each `import_playbook`, then the answers to `vars_prompt`. */
  readonly vars: DataMap[];
  /** The roles whose variables the whole play sees. An include adds to these, and to `handlers`, as the play runs. */
  readonly roles: Role[];
  readonly handlers: Task[];
  /** `pre_tasks`, then `roles` and `tasks`, then `post_tasks`. Handlers run after each. */
  readonly sections: (readonly Step[])[];
}

export interface Playbook {
  /** As the user named it. */
  readonly file: string;
  readonly plays: readonly Play[];
}

export const tasksOf = (step: Step): Task[] => (step.kind === "task" ? [step] : childrenOf(step).flatMap(tasksOf));

export const childrenOf = (step: Block | RoleStep): Step[] =>
  step.kind === "role" ? [...step.dependencies, ...step.body] : [...step.body, ...step.rescue, ...step.always];

/** How Ansible names a task in its output. */
export function titleOf({ name, action, actionName, args, context: { role } }: Task, rendered = name): string {
  if (action.type === "include_role") return rendered || `${actionName} : ${args.get("name") ?? args.get("role")}`;
  const own = rendered || actionName;
  return role && !own.includes(`${role.fullName} : `) ? `${role.fullName} : ${own}` : own;
}

export const asList = (data: Data | undefined): Data[] =>
  data === undefined || data === null ? [] : Array.isArray(data) ? data : [data];
