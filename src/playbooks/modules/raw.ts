import { defineModule, FREE_FORM } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { shellOf, throughShell } from "../module/processes.ts";

export default defineModule({
  args: p.object({ [FREE_FORM]: p.text, executable: p.maybeText }),
  freeForm: "command",
  predicts: false,
  async run({ args, host, task }) {
    // Ansible has ssh give the text to the user's login shell.
    const shell = args.executable ?? (host.link.isLocal ? shellOf(task) : await host.expand("$SHELL"));
    const { command, env } = throughShell(shell === "$SHELL" ? "/bin/sh" : shell, args[FREE_FORM], task);
    const { rc, stdout, stderr } = await host.run(command, { env, asLoggedIn: true });
    return { changed: true, rc, stdout, stderr, ...(rc !== 0 && { msg: "non-zero return code" }) };
  },
});
