import { isDeepStrictEqual } from "node:util";
import { looseObject } from "zod/mini";
import { type Data, type DataMap, toPlain } from "../../core/data.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { unsealed } from "../run/secrets.ts";

const OWN = ["name", "host", "hostname", "groups", "group", "groupname"];

export default defineModule({
  args: looseObject({ name: p.text, groups: p.noItems }),
  aliases: { host: "name", hostname: "name", group: "groups", groupname: "groups" },
  runsOnce: true,
  run({ args, task }) {
    const [, name = args.name, port] = /^([^:]+):(\d+)$/.exec(args.name) ?? [];
    const groups = args.groups.map((group) => group.trim()).filter(Boolean);
    const variables: DataMap = new Map([...task.given].filter(([key]) => !OWN.includes(String(key))));
    if (port) variables.set("ansible_ssh_port", BigInt(port));
    const known = task.groupsOf(name);
    task.editInventory((tree) => {
      tree.setHostVariables(tree.addHost(name, tree.all), variables);
      for (const group of groups) tree.addHost(name, tree.addGroup(group));
    });
    const differs = ([key, value]: [Data, Data]): boolean =>
      !isDeepStrictEqual(task.variable("hostvars", name, String(key)), toPlain(unsealed(value)));
    const changed = !known || [...variables].some(differs) || groups.some((group) => !known.includes(group));
    return { changed, add_host: { host_name: name, groups, host_vars: variables } };
  },
});
