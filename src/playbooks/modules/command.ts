import { neverRendered } from "../../core/data.ts";
import { isSecret, secret } from "../../core/secret.ts";
import { trySplitWords } from "../../core/words.ts";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, FREE_FORM, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { COMMAND_PARAMETERS, runCommand } from "../module/processes.ts";

export default defineModule({
  args: p.object({
    ...COMMAND_PARAMETERS.shape,
    argv: p.maybeList,
    expand_argument_vars: p.on,
    executable: p.maybeText,
  }),
  freeForm: "command",
  detaches: true,
  async run(context) {
    const { args, host, task } = context;
    onlyOneOf(args, FREE_FORM, "cmd", "argv");
    if (args.executable) task.warn("command has no use for `executable`: use shell");
    const words =
      args.argv ?? trySplitWords(args[FREE_FORM] ?? args.cmd ?? "") ?? fail("a quote in the command is never closed");
    if (words.length === 0) fail("no command given", { rc: 256 });
    const command: string[] = [];
    for (const word of words) command.push(args.expand_argument_vars ? await host.expand(word) : word);
    // The words of a secret no longer look like it.
    const hasSecret = isSecret(task.given.get(FREE_FORM) ?? task.given.get("cmd"));
    return runCommand(context, hasSecret ? secret(words.map(neverRendered)) : words, { command });
  },
});
