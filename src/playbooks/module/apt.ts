// What the modules for Debian's packages and repositories share.
import { setTimeout as sleep } from "node:timers/promises";
import { fail, type ModuleContext } from "./define.ts";
import * as p from "./parameters.ts";

export const UNATTENDED = { DEBIAN_FRONTEND: "noninteractive", DEBIAN_PRIORITY: "critical" };

export const RETRY_PARAMETERS = {
  update_cache_retries: p.fallback(p.whole, 5),
  update_cache_retry_max_delay: p.fallback(p.whole, 12),
};

export async function updateLists({
  args,
  host,
  task,
}: ModuleContext<{ update_cache_retries: number; update_cache_retry_max_delay: number }>): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const { rc, stderr } = await host.run(["apt-get", "-q", "update"], { env: UNATTENDED });
    if (rc === 0) return;
    if (attempt >= args.update_cache_retries) fail(`Failed to update apt cache: ${stderr.trim()}`);
    await sleep(Math.min(2 ** (attempt - 1), args.update_cache_retry_max_delay) * 1000, undefined, {
      signal: task.signal,
    });
  }
}

/** A package's name must not be read as an option. */
export function packageNames(names: readonly string[]): string[] {
  const words = names.map((name) => name.trim()).filter(Boolean);
  const option = words.find((name) => name.startsWith("-"));
  return option === undefined ? words : fail(`"${option}" is no package's name`);
}
