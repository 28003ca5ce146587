import { looseObject } from "zod/mini";
import type { DataMap } from "../../core/data.ts";
import { callModule } from "../module/arguments.ts";
import { type AnyModule, defineModule, lack } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { unsealed } from "../run/secrets.ts";
import apt from "./apt.ts";
import dnf from "./dnf.ts";

const MANAGERS: Readonly<Record<string, AnyModule>> = { apt, dnf, dnf5: dnf, yum: dnf };

export default defineModule({
  // The other arguments are the package manager's to check.
  args: looseObject({ use: p.fallback(p.text, "auto") }),
  handsOnTo: [apt, dnf],
  async run({ args, ...context }) {
    const { host, task } = context;
    const chosen = args.use === "auto" ? task.variable("ansible_package_use") : args.use;
    const found = async (): Promise<string> =>
      (await host.which("apt-get", "dnf", "dnf5", "yum"))?.replace("-get", "") ?? "this host's package manager";
    const name = String(chosen ?? (await found())).replace(/^ansible\.\w+\./, "");
    const given = new Map(
      [task.defaultsOf(name), task.given]
        .flatMap((each) => [...(unsealed(each) as DataMap)])
        .filter(([key]) => key !== "use"),
    );
    return callModule(name, MANAGERS[name] ?? lack(`a module for ${name}`), given, context);
  },
});
