import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ msg: p.optional(p.data) }),
  run: ({ task }) => ({ failed: true, msg: task.given.get("msg") ?? "Failed as requested from task" }),
});
