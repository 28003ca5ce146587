import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

export interface LockFlags extends StackOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<LockFlags> = {
  summary: "write specwave.lock, with the version and digest of each chart of every stack, or of one",
  options: [...STACK_OPTIONS, JSON_OPTION],
  examples: ["specwave lock", "specwave lock -s staging"],
  run: async (options) => (await import("../offline/lock.ts")).runLock(options),
};
