import { asList } from "../load/model.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ that: p.data, fail_msg: p.optional(p.data), success_msg: p.optional(p.data), quiet: p.off }),
  aliases: { msg: "fail_msg" },
  unrendered: ["that"],
  printsResult: true,
  run({ args, task }) {
    const { given } = task;
    const assertion = asList(args.that).find((condition) => !task.holds(condition));
    if (assertion === undefined) return { msg: given.get("success_msg") ?? "All assertions passed" };
    return {
      failed: true,
      assertion,
      evaluated_to: false,
      msg: given.get("fail_msg") ?? given.get("msg") ?? "Assertion failed",
    };
  },
});
