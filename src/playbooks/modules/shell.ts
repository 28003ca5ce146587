import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, FREE_FORM, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { COMMAND_PARAMETERS, runCommand, shellOf, throughShell } from "../module/processes.ts";

export default defineModule({
  args: p.object({ ...COMMAND_PARAMETERS.shape, executable: p.maybePath }),
  freeForm: "command",
  detaches: true,
  run(context) {
    const { args } = context;
    onlyOneOf(args, FREE_FORM, "cmd");
    const text = args[FREE_FORM] ?? args.cmd ?? "";
    if (text.trim() === "") fail("no command given", { rc: 256 });
    return runCommand(context, text, throughShell(args.executable ?? shellOf(context.task), text, context.task));
  },
});
