import { sh } from "../../hosts/script.ts";
import { defineModule, lack } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import systemd, { manageUnit } from "./systemd_service.ts";

export default defineModule({
  args: p.object({
    ...systemd.args.shape,
    use: p.fallback(p.choice(["auto", "systemd", "systemd_service", "service"]), "auto"),
    sleep: p.maybeWhole,
    pattern: p.maybeText,
    runlevel: p.maybeText,
    arguments: p.maybeText,
  }),
  aliases: { ...systemd.aliases, args: "arguments" },
  async run(context) {
    const { args, host, task } = context;
    if (args.use === "auto" && (await host.script(sh`[ -d /run/systemd/system ]`)).rc !== 0)
      lack("services on a host that systemd does not run");
    for (const name of ["sleep", "pattern", "runlevel", "arguments"] as const) {
      if (args[name] !== undefined) task.warn(`Ignoring "${name}" as it is not used in "systemd"`);
    }
    return manageUnit(context);
  },
});
