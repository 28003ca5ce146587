import { sh } from "../../hosts/script.ts";
import { defineModule, lack } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

export default defineModule({
  args: p.object({}),
  async run({ host }) {
    const rows = async (verb: string): Promise<string[][]> =>
      linesOf(
        await host.output(["systemctl", verb, "--no-pager", "--no-legend", "--plain", "--type=service", "--all"]),
      ).map((line) => line.trim().split(/\s+/));
    const services: Record<string, Record<string, string>> = {};
    const scripts = await host.run(["service", "--status-all"]);
    for (const [, mark, name = ""] of scripts.stdout.matchAll(/^ *\[ (.) \] +(\S+)/gm)) {
      services[name] = { name, state: mark === "+" ? "running" : "stopped", source: "sysv" };
    }
    if ((await host.script(sh`[ -d /run/systemd/system ]`)).rc !== 0) {
      if (await host.stat("/sbin/openrc")) lack("service_facts on a host that OpenRC runs");
      return Object.keys(services).length > 0
        ? { ansible_facts: { services } }
        : { skipped: true, msg: "Failed to find any services." };
    }
    const files = new Map((await rows("list-unit-files")).map(([name = "", status = ""]) => [name, status]));
    for (const [name = "", load = "", active = "", sub] of await rows("list-units")) {
      const status =
        [load, active].find((word) => /^(not-found|masked|failed)$/.test(word)) ?? files.get(name) ?? active;
      services[name] = { name, state: sub === "running" ? "running" : "stopped", status, source: "systemd" };
    }
    for (const [name, status] of files)
      services[name] ??= {
        name,
        state: name.endsWith("@.service") ? "unknown" : "inactive",
        status,
        source: "systemd",
      };
    return { ansible_facts: { services } };
  },
});
