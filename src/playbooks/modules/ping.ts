import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ data: p.fallback(p.text, "pong") }),
  async run({ args, host }) {
    await host.output(["true"]);
    return args.data === "crash" ? fail("boom") : { ping: args.data };
  },
});
