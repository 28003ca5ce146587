import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ data: p.data, per_host: p.off, aggregate: p.on }),
  run({ args: { data, per_host, aggregate }, task }) {
    if (!(data instanceof Map)) fail("data must be a mapping");
    return { ansible_stats: { data: task.given.get("data"), per_host, aggregate } };
  },
});
