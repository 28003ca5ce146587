import { setTimeout as sleep } from "node:timers/promises";
import { ShellError } from "../../hosts/shell.ts";
import { fail, type ModuleContext } from "./define.ts";

/** Logs in anew until `isReady` says so. A host that does not answer is no failure until the time is up. */
export async function untilReady(
  { host, task }: Pick<ModuleContext<unknown>, "host" | "task">,
  { timeout, pause }: { timeout: number; pause: number },
  isReady: () => Promise<boolean>,
): Promise<void> {
  let cause = "";
  for (
    const deadline = Date.now() + timeout * 1000;
    Date.now() < deadline;
    await sleep(pause * 1000, undefined, { signal: task.signal })
  ) {
    try {
      if (await isReady()) return;
    } catch (error) {
      if (!(error instanceof ShellError)) throw error;
      cause = `: ${error.output}`;
    }
    host.link.disconnect();
  }
  fail(`timed out waiting for the host${cause}`, { elapsed: timeout });
}
