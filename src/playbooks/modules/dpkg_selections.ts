import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ name: p.text, selection: p.choice(["install", "hold", "deinstall", "purge"]) }),
  async run({ args: { name, selection }, host }) {
    const before = /^\S+\s+(\S+)/.exec(await host.output(["dpkg", "--get-selections", "--", name]))?.[1];
    if (before === undefined || /\s/.test(name))
      fail(`Failed to find package '${name}' to perform selection '${selection}'.`);
    if (before !== selection) await host.change(["dpkg", "--set-selections"], { stdin: `${name} ${selection}\n` });
    return { before, after: selection };
  },
});
