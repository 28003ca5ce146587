import { sh } from "../../hosts/script.ts";
import { defineModule, fail } from "../module/define.ts";
import { describeFile } from "../module/file-stat.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({
    state: p.fallback(p.choice(["file", "directory"]), "file"),
    path: p.maybePath,
    prefix: p.fallback(p.text, "ansible."),
    suffix: p.fallback(p.text, ""),
  }),
  predicts: false,
  async run({ args: { state, path: parent, prefix, suffix }, host }) {
    if (`${prefix}${suffix}`.includes("/")) fail("prefix and suffix cannot hold a slash");
    const made = await host.change(
      sh`mktemp ${state === "directory" && "-d"} ${parent === undefined ? ["-t"] : ["-p", parent]} ${`--suffix=${suffix}`} -- ${`${prefix}XXXXXXXX`}`,
    );
    const path = made?.stdout.replace(/\n$/, "") ?? "";
    return { path, ...describeFile(await host.stat(path)) };
  },
});
