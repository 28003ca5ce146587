/** What shell completion offers for a value. */
export type Completion = "stack" | "unit" | "selector" | "kube-context" | "file" | "folder";

export interface OptionSpec {
  /** As commander writes them: `-s, --stack <name>`. `SPECWAVE_STACK` and `NELMWAVE_STACK` then set it too. */
  readonly flags: string;
  readonly description: string;
  readonly choices?: readonly string[];
  readonly default?: string;
  /** Each use adds to a list, which starts empty. */
  readonly repeatable?: boolean;
  /** Each use adds to one text, after this separator. */
  readonly joinedBy?: string;
  /** Each use adds one, as in `-vv`. */
  readonly counted?: boolean;
  /** The value is a whole number, at least this. */
  readonly minimum?: number;
  readonly complete?: Completion;
  /** No variable sets it: one that is meant for another command's flag of this name would do harm here. */
  readonly flagOnly?: boolean;
}

export interface ArgumentSpec {
  /** `<file>`, `[units...]`. */
  readonly name: string;
  readonly description: string;
  readonly choices?: readonly string[];
  readonly complete?: Completion;
}

/**
 * A command as data: help, completion and the reference are all made from it. Each file in `commands/` exports one as
 * `command`, and imports anything slow inside `run`, since `--help` loads them all.
 */
export interface CommandSpec<Options = never> {
  readonly summary: string;
  readonly aliases?: readonly string[];
  readonly arguments?: readonly ArgumentSpec[];
  readonly options: readonly OptionSpec[];
  /** It leaves nothing running, so the process need not wait for Node to take its heap apart. */
  readonly exitsAtOnce?: boolean;
  readonly examples: readonly [string, ...string[]];
  /** Returns the exit code. `args` holds the positional arguments in order; a `SpecwaveError` is exit 1. */
  run(options: Options, args: readonly string[]): Promise<number> | number;
}

export const COMMAND_NAMES = [
  "init",
  "doctor",
  "lock",
  "build",
  "diff",
  "up",
  "down",
  "status",
  "test",
  "history",
  "rollback",
  "logs",
  "restart",
  "hold",
  "unhold",
  "forget",
  "unlock",
  "repair",
  "manifests",
  "play",
  "render",
  "render-check",
  "explain",
  "vars",
  "ports",
  "lint",
  "types",
  "graph",
  "template",
  "inventory",
  "vault",
  "completion",
] as const;
export type CommandName = (typeof COMMAND_NAMES)[number];

export async function loadCommand(name: CommandName): Promise<CommandSpec> {
  const module: { command: CommandSpec } = await import(`./commands/${name}.ts`);
  return module.command;
}
