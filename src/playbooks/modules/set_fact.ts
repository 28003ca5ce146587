import { looseObject } from "zod/mini";
import type { DataMap } from "../../core/data.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: looseObject({ cacheable: p.off }),
  run({ args, task }) {
    const facts: DataMap = new Map(
      [...task.given].filter(([key]) => key !== "cacheable").map(([key, value]) => [task.renderKey(key), value]),
    );
    if (facts.size === 0) fail("set_fact needs at least one name and value");
    const invalid = [...facts.keys()].find(
      (name) => !/^[A-Za-z_]\w*$/.test(String(name)) || /^(True|False|None|true|false|none|not)$/.test(String(name)),
    );
    if (invalid !== undefined) fail(`"${invalid}" cannot be a variable's name: use letters, digits and _`);
    task.setVariables("set_fact", facts);
    if (args.cacheable) task.setVariables("facts", facts);
    return { ansible_facts: facts };
  },
});
