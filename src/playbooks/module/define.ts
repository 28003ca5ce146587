// What a module is. The built-in ones and those in a project's `library/` are made the same way.
import type { $ZodObject, output } from "zod/v4/core";
import type { HostTree } from "../../ansible/inventory/tree.ts";
import type { Data, DataMap } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import type { ModuleHost } from "./host.ts";

/** The argument that holds the text after a module's name, as in `command: ls -l`. */
export const FREE_FORM = "_raw_params";

/** What `register` gets. Without `changed`, it is whether the module changed anything through its `host`. */
export interface Result {
  changed?: boolean;
  failed?: boolean;
  skipped?: boolean;
  msg?: unknown;
  /** They become facts of the host. */
  ansible_facts?: Record<string, unknown> | DataMap;
  [field: string]: unknown;
}

/** The task that calls a module, and the machine that specwave runs on. */
export interface TaskContext {
  readonly hostName: string;
  readonly playbookDir: string;
  readonly verbosity: number;
  /** This check mode is a stack's preview, whose changes decide whether the playbook runs. */
  readonly isPreview: boolean;
  /** The rendered arguments with Python's types, each secret still marked as one. */
  readonly given: DataMap;
  /** The time limit of `async`. A module that `detaches` starts its work in the background then. */
  readonly asyncSeconds?: number;
  /** It is aborted on Ctrl-C, and when the task's time is up. */
  readonly signal: AbortSignal;
  /** Looks in the role, beside the task and beside the playbook, first in a subfolder such as `files`. */
  findFile(subfolder: string, name: string): string;
  /** A vault is decrypted, and its content is masked from then on. */
  readFile(path: string, options?: { readonly decrypt?: boolean }): Buffer;
  readVariables(path: string): DataMap;
  renderFile(path: string, syntax?: Readonly<Record<string, string | boolean>>, variables?: DataMap): string;
  /** A variable as a plain value, or `undefined`. */
  variable(...path: string[]): unknown;
  /** What `module_defaults` gives another module, for one that hands its work on. */
  defaultsOf(module: string): DataMap;
  /** Evaluates a Jinja expression. Secrets in the result stay marked. */
  evaluate(expression: string): Data;
  /** Evaluates a condition as `when` does. */
  holds(condition: Data): boolean;
  /** Renders the key of a mapping, which arguments keep as it was written. */
  renderKey(key: Data): string;
  /** Sets variables of the host at the precedence of `set_fact`, of `include_vars` or of facts. */
  setVariables(
    level: "set_fact" | "include_vars" | "facts",
    variables: DataMap,
    options?: { readonly merge?: boolean },
  ): void;
  /** The edit is made when the task has ended on all hosts. */
  editInventory(edit: (tree: HostTree) => void): void;
  groupsOf(host: string): readonly string[] | undefined;
  /** What a task with `poll: 0` gave, if it ran here and not on its host. */
  jobResult(id: string): Result | undefined;
  /** Masks a value in all output from now on. */
  hide(secret: string): void;
  /** Whether a text holds a secret, and so must stay off command lines. */
  holdsSecret(text: string): boolean;
  warn(message: string): void;
  /** Asks the user. It gives `undefined` when there is no terminal. */
  ask(question: string, options?: { readonly hidden?: boolean }): Promise<string | undefined>;
}

export interface ModuleContext<Args> {
  readonly args: Args;
  readonly host: ModuleHost;
  /** Whether this is check mode. `host` then changes nothing, so few modules need to ask. */
  readonly check: boolean;
  readonly task: TaskContext;
}

export interface Module<Schema extends $ZodObject = $ZodObject> {
  /** An argument that it does not list is refused. Text becomes a number, a boolean or a list where it asks for one. */
  readonly args: Schema;
  /** Other names for arguments, as in `{ dest: "path" }`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** The arguments to mask in all output. */
  readonly secrets?: readonly string[];
  /** The values of an argument that it cannot handle. One that is written out stops the run before any change. */
  readonly lacks?: Readonly<Record<string, RegExp>>;
  /** It hands the arguments that it does not list to one of these. */
  readonly handsOnTo?: readonly AnyModule[];
  /** `false` has check mode skip the module, and say that it cannot predict. */
  readonly predicts?: boolean;
  /** It takes text that is no `name=value`, as the argument `_raw_params`. A command keeps its own `=` signs. */
  readonly freeForm?: "command" | "name";
  /** The arguments that are expressions, and so come as they were written. */
  readonly unrendered?: readonly string[];
  /** It runs for the first host alone, as `pause` does. */
  readonly runsOnce?: boolean;
  /** It handles `task.asyncSeconds` itself, with a job that outlives the run. */
  readonly detaches?: boolean;
  /** Its result is printed without `-v`, as that of `debug` is. */
  readonly printsResult?: boolean;
  // biome-ignore lint/suspicious/noConfusingVoidType: a module need not return anything.
  run(context: ModuleContext<output<Schema>>): Result | void | Promise<Result | void>;
}

export type AnyModule = Module;

export const defineModule = <Schema extends $ZodObject>(module: Module<Schema>): Module<Schema> => module;

/** A task's ordinary failure, which `failed_when`, `until` and `ignore_errors` can see. */
export class ModuleFailure extends SpecwaveError {
  constructor(readonly result: Result & { msg: string }) {
    super(result.msg);
  }
}

/** Something that Ansible can do and specwave cannot. No keyword makes a task pass over it. */
export class Lacking extends SpecwaveError {}

/** Fails the task. `fields` join its result. */
export function fail(msg: string, fields: Result = {}): never {
  throw new ModuleFailure({ ...fields, failed: true, msg });
}

export function lack(what: string): never {
  throw new Lacking(`specwave lacks ${what}`);
}
