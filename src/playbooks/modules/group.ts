import { findEntry, flagsFor, overrides } from "../module/accounts.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({
    name: p.text,
    state: p.presence,
    gid: p.maybeWhole,
    system: p.off,
    non_unique: p.off,
    force: p.off,
    gid_min: p.maybeWhole,
    gid_max: p.maybeWhole,
    local: p.onlyOff,
  }),
  async run({ args, host }) {
    const { name, state, gid, system } = args;
    let entry = await findEntry(host, "group", name);
    const id = flagsFor({ "-g": gid, "-o": gid !== undefined && args.non_unique });
    if (state === "absent") {
      if (entry) await host.change(["groupdel", ...flagsFor({ "-f": args.force }), "--", name]);
      return { name, state };
    }
    if (!entry)
      await host.change([
        "groupadd",
        ...id,
        ...flagsFor({ "-r": system }),
        ...overrides({ GID_MIN: args.gid_min, GID_MAX: args.gid_max }),
        "--",
        name,
      ]);
    else if (gid !== undefined && gid !== Number(entry[2])) await host.change(["groupmod", ...id, "--", name]);
    if (host.changed) entry = await findEntry(host, "group", name);
    return { name, state, system, gid: entry && Number(entry[2]) };
  },
});
