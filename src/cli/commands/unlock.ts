import { print } from "../../core/terminal.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { YES_OPTION } from "../deploy-options.ts";
import { STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions {
  readonly yes?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "name who holds a stack's lock, and release it",
  options: [...STACK_OPTIONS, YES_OPTION],
  examples: ["specwave unlock -s prod"],
  async run(options) {
    const { unlock } = await import("../../operations/unlock.ts");
    async function review(stack: string, holders: readonly string[]): Promise<void> {
      print(`${stack} is locked by ${holders.join(" and by ")}.`);
      if (!options.yes) await requireConsent("Release the lock only if that run is dead. Release it?");
    }
    const { stack, wasLocked } = await unlock({ ...options, review });
    print(
      wasLocked
        ? "The lock is released. The next `specwave up` finishes what that run left."
        : `${stack} is not locked.`,
    );
    return 0;
  },
};
