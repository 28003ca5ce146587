import { setTimeout as sleep } from "node:timers/promises";
import { number } from "zod/mini";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ seconds: p.optional(number()), minutes: p.optional(number()), prompt: p.maybeText, echo: p.on }),
  runsOnce: true,
  async run({ args, task }) {
    onlyOneOf(args, "seconds", "minutes");
    const seconds = args.minutes === undefined ? args.seconds : Math.trunc(args.minutes) * 60;
    const started = Date.now();
    let typed: string | undefined = "";
    if (seconds === undefined)
      typed = await task.ask(`${args.prompt ?? "Press enter to continue"}: `, { hidden: !args.echo });
    else await sleep(Math.max(1, Math.trunc(seconds)) * 1000, undefined, { signal: task.signal });
    if (typed === undefined) task.warn("not waiting for an answer to pause, as there is no terminal");
    else if (!args.echo) task.hide(typed);
    const delta = Math.floor((Date.now() - started) / 1000);
    return {
      rc: 0,
      delta,
      echo: args.echo,
      user_input: typed ?? "",
      stdout: `Paused for ${delta} seconds`,
      stderr: "",
    };
  },
});
