// Services on a host that systemd does not run, such as a container.
import { setTimeout as sleep } from "node:timers/promises";
import { trySplitWords } from "../../core/words.ts";
import { sh } from "../../hosts/script.ts";
import { fail, lack, type ModuleContext, type Result } from "./define.ts";
import { anyMatches } from "./processes.ts";

interface Wanted {
  readonly name?: string;
  readonly state?: "started" | "stopped" | "restarted" | "reloaded";
  readonly enabled?: boolean;
  readonly sleep?: number;
  readonly pattern?: string;
  readonly arguments?: string;
}

export async function manageInitScript({ args, host, check, task }: ModuleContext<Wanted>): Promise<Result> {
  const { name = fail("name is required"), state, enabled, pattern } = args;
  if ((state ?? enabled) === undefined) fail("one of the following is required: state, enabled");
  if (await host.stat("/sbin/openrc")) lack("services on a host that OpenRC runs");
  const script = `/etc/init.d/${name}`;
  if (!/^\w[\w.@-]*$/.test(name) || !(await host.stat(script, { follow: true })))
    fail(`Could not find the requested service ${name}`);
  const more = trySplitWords(args.arguments ?? "") ?? fail("a quote in arguments is never closed");
  // A daemon that the script starts must outlive this login.
  const tell = (verb: string): Promise<unknown> => host.change(sh`trap '' HUP; ${[script, verb, ...more]}`);

  if (enabled !== undefined && enabled !== (await anyMatches(host, `/etc/rc?.d/S??${name}`))) {
    if (!(await host.which("update-rc.d"))) lack("a way to enable a service without update-rc.d");
    if (enabled) await host.change(["update-rc.d", name, "defaults"]);
    await host.change(["update-rc.d", name, enabled ? "enable" : "disable"]);
  }
  const isRunning = async (): Promise<boolean> =>
    pattern ? (await host.output(["ps", "auxww"])).includes(pattern) : (await host.run([script, "status"])).rc === 0;
  if (state === "restarted") {
    await tell("stop");
    if (!check) await sleep((args.sleep ?? 0) * 1000, undefined, { signal: task.signal });
    await tell("start");
  } else if (state === "reloaded") await tell("reload");
  else if (state && (await isRunning()) !== (state === "started")) await tell(state === "started" ? "start" : "stop");
  return { name, state, enabled };
}
