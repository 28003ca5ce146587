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
    const { findLockHolders, releaseLock } = await import("../../pulumi/engine/lock.ts");
    const { findWorkspace } = await import("../../pulumi/engine/open.ts");
    const workspace = await findWorkspace(options);
    const holders = await findLockHolders(workspace);
    if (holders.length === 0) {
      console.log(`${workspace.stack} is not locked.`);
      return 0;
    }
    console.log(`${workspace.stack} is locked by ${holders.join(" and by ")}.`);
    if (!options.yes) await requireConsent("Release the lock only if that run is dead. Release it?");
    await releaseLock(workspace);
    console.log("The lock is released. The next `specwave up` finishes what that run left.");
    return 0;
  },
};
