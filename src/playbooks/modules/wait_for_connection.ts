import { setTimeout as sleep } from "node:timers/promises";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { untilReady } from "../module/reconnect.ts";

export default defineModule({
  args: p.object({
    timeout: p.fallback(p.whole, 600),
    delay: p.fallback(p.whole, 0),
    sleep: p.fallback(p.whole, 1),
    connect_timeout: p.fallback(p.whole, 5),
  }),
  predicts: false,
  async run(context) {
    const { args, host, task } = context;
    const started = Date.now();
    await sleep(args.delay * 1000, undefined, { signal: task.signal });
    host.link.disconnect(args.connect_timeout);
    await untilReady(
      context,
      { timeout: args.timeout, pause: args.sleep },
      async () => (await host.run(["true"])).rc === 0,
    );
    return { elapsed: Math.floor((Date.now() - started) / 1000) };
  },
});
