import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ key: p.text, parents: p.fallback(p.list, ["all"]) }),
  run({ args, task }) {
    const [name = "", ...parents] = [args.key, ...args.parents].map((each) => each.replaceAll(" ", "-"));
    task.editInventory((tree) => {
      const group = tree.addGroup(name);
      tree.addHost(task.hostName, group);
      for (const parent of parents) tree.addChild(tree.addGroup(parent), group);
    });
    return { changed: !task.groupsOf(task.hostName)?.includes(name), add_group: name, parent_groups: parents };
  },
});
