import { sh } from "../../hosts/script.ts";
import { defineModule, lack } from "../module/define.ts";
import { manageInitScript } from "../module/init-scripts.ts";
import * as p from "../module/parameters.ts";
import systemd, { manageUnit } from "./systemd_service.ts";

export default defineModule({
  args: p.object({
    ...systemd.args.shape,
    use: p.fallback(p.choice(["auto", "systemd", "systemd_service", "service", "sysvinit"]), "auto"),
    sleep: p.maybeWhole,
    pattern: p.maybeText,
    runlevel: p.maybeText,
    arguments: p.maybeText,
  }),
  aliases: { ...systemd.aliases, args: "arguments" },
  async run(context) {
    const { args, host, task } = context;
    const hasNoSystemd = async (): Promise<boolean> => (await host.script(sh`[ -d /run/systemd/system ]`)).rc !== 0;
    if (args.use === "sysvinit" || (!args.use.startsWith("systemd") && (await hasNoSystemd()))) {
      const { masked, daemon_reload, daemon_reexec, runlevel } = args;
      if ((masked ?? runlevel) !== undefined || daemon_reload || daemon_reexec || args.scope !== "system")
        lack("masked, scope, runlevel and the daemon's reloads for an init script");
      return manageInitScript(context);
    }
    for (const name of ["sleep", "pattern", "runlevel", "arguments"] as const) {
      if (args[name] !== undefined) task.warn(`Ignoring "${name}" as it is not used in "systemd"`);
    }
    return manageUnit(context);
  },
});
