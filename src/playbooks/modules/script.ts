import { posix } from "node:path";
import { shellQuote } from "../../core/exec.ts";
import { trySplitWords } from "../../core/words.ts";
import { sh } from "../../hosts/script.ts";
import { defineModule, FREE_FORM, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { throughShell } from "../module/processes.ts";

export default defineModule({
  args: p.object({
    [FREE_FORM]: p.maybeText,
    cmd: p.maybeText,
    chdir: p.maybePath,
    creates: p.maybePath,
    removes: p.maybePath,
    executable: p.maybeText,
    decrypt: p.on,
  }),
  freeForm: "command",
  async run({ args, host, check, task }) {
    const { creates, removes, chdir, executable } = args;
    const skip = (msg: string) => ({ changed: false, skipped: true, msg });
    if (creates && (await host.stat(creates, { follow: true })))
      return skip(`${creates} exists, matching creates option`);
    if (removes && !(await host.stat(removes, { follow: true })))
      return skip(`${removes} does not exist, matching removes option`);
    const line = (args[FREE_FORM] ?? args.cmd ?? "").trim();
    const [name] = trySplitWords(line) ?? fail("a quote in the command is never closed");
    const source = task.findFile("files", name ?? fail("no script given"));
    if (check)
      return creates || removes
        ? { changed: true }
        : { changed: false, skipped: true, msg: "Check mode is not supported for this task." };
    return host.inTemporaryFolder(async (folder) => {
      const path = `${folder}/${posix.basename(source)}`;
      await host.upload(path, task.readFile(source, args));
      await host.script(sh`chmod u+x ${path}`);
      // The script's arguments are shell text, as they are for `shell`.
      const rest = line.replace(/^(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/s, "");
      const { command, env } = throughShell("/bin/sh", `${executable ?? ""} ${shellQuote(path)}${rest}`, task);
      const { rc, stdout, stderr } = await host.run(command, { env, cwd: chdir || undefined, asLoggedIn: true });
      return { changed: true, rc, stdout, stderr, ...(rc !== 0 && { msg: "non-zero return code" }) };
    });
  },
});
