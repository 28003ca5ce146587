import { RenderError } from "../../jinja/errors.ts";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ msg: p.optional(p.data), var: p.maybeText, verbosity: p.fallback(p.whole, 0) }),
  unrendered: ["var"],
  printsResult: true,
  run({ args, task }) {
    onlyOneOf(args, "msg", "var");
    if (args.verbosity > task.verbosity)
      return { skipped: true, failed: false, skipped_reason: "Verbosity threshold not met." };
    if (args.var === undefined) return { msg: task.given.has("msg") ? task.given.get("msg") : "Hello world!" };
    // A template may bring text from a host, which must not be able to call a lookup.
    const expression = args.var.includes("{{") ? task.renderKey(args.var) : args.var;
    if (expression !== args.var && expression.includes("("))
      fail("a template in `var` may give only a variable's name");
    try {
      return { [expression]: task.evaluate(expression) };
    } catch (error) {
      if (error instanceof RenderError && error.kind === "undefined")
        return { [expression]: "VARIABLE IS NOT DEFINED!" };
      throw error;
    }
  },
});
