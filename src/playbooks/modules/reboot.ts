import { setTimeout as sleep } from "node:timers/promises";
import { sh } from "../../hosts/script.ts";
import { ShellError } from "../../hosts/shell.ts";
import { refuseOptions } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { untilReady } from "../module/reconnect.ts";
import type { CommandResult } from "../module/shell.ts";

export default defineModule({
  args: p.object({
    reboot_command: p.maybeText,
    search_paths: p.fallback(p.list, ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"]),
    msg: p.fallback(p.text, "Reboot initiated by Ansible"),
    pre_reboot_delay: p.fallback(p.whole, 0),
    post_reboot_delay: p.fallback(p.whole, 0),
    reboot_timeout: p.fallback(p.whole, 600),
    connect_timeout: p.maybeWhole,
    boot_time_command: p.fallback(p.text, "cat /proc/sys/kernel/random/boot_id"),
    test_command: p.fallback(p.text, "whoami"),
  }),
  async run(context) {
    const { args, host, check, task } = context;
    if (host.link.isLocal)
      fail("Running reboot with local connection would reboot the control node.", { rebooted: false, elapsed: 0 });
    refuseOptions("msg", [args.reboot_command ? undefined : args.msg]);
    if (check) return { changed: true, rebooted: true, elapsed: 0 };
    const shell = (text: string): Promise<CommandResult> => host.run(sh`eval ${text}`);
    const before = await shell(args.boot_time_command);
    if (before.rc !== 0) fail(`boot_time_command failed: ${before.stderr}`, { rebooted: false });
    const [, name = "", rest = ""] = /^(\S+)(.*)$/s.exec(args.reboot_command?.trim() ?? "shutdown") ?? [];
    const program = await host.which(
      ...(name.startsWith("/") ? [name] : args.search_paths.map((folder) => `${folder}/${name}`)),
    );
    if (!program)
      fail(`Unable to find command "${name}" in search paths: ${args.search_paths.join(", ")}`, { rebooted: false });
    const words = args.reboot_command
      ? rest
      : sh` -r ${Math.floor(Math.max(0, args.pre_reboot_delay) / 60)} ${args.msg}`.code;
    const started = Date.now();
    // The connection may be gone before the command has answered.
    const answer = await shell(sh`${program}`.code + words).catch((error) =>
      error instanceof ShellError ? undefined : Promise.reject(error),
    );
    if (answer?.rc)
      fail(`Reboot command failed. Error was: '${answer.stdout.trim()}, ${answer.stderr.trim()}'`, { rebooted: false });
    await sleep(Math.max(0, args.post_reboot_delay) * 1000, undefined, { signal: task.signal });
    host.link.disconnect(args.connect_timeout);
    const patience = { timeout: args.reboot_timeout, pause: 1 };
    await untilReady(
      context,
      patience,
      async () => !["", before.stdout].includes((await shell(args.boot_time_command)).stdout),
    );
    await untilReady(context, patience, async () => (await shell(args.test_command)).rc === 0);
    return { changed: true, rebooted: true, elapsed: Math.floor((Date.now() - started) / 1000) };
  },
});
