import type { output } from "zod/mini";
import { needed, onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { asText } from "../module/edit.ts";
import * as p from "../module/parameters.ts";
import { decode, encode } from "../module/text.ts";

const ANY = p.fallback(p.text, "*");
const MARK = "#Ansible: ";

const schema = p.object({
  name: p.text,
  job: p.maybeText,
  state: p.presence,
  user: p.maybeText,
  cron_file: p.maybePath,
  minute: ANY,
  hour: ANY,
  day: ANY,
  month: ANY,
  weekday: ANY,
  special_time: p.optional(p.choice(["annually", "daily", "hourly", "monthly", "reboot", "weekly", "yearly"])),
  disabled: p.off,
  env: p.off,
  insertafter: p.maybeText,
  insertbefore: p.maybeText,
  backup: p.off,
});
type Args = output<typeof schema>;

function editVariable(lines: string[], { name, job, state, insertafter, insertbefore }: Args): string[] {
  const sets = (variable: string) => (line: string) => line.startsWith(`${variable}=`);
  if (name.includes(" ")) fail("Invalid name for environment variable");
  if (state === "absent") return lines.filter((line) => !sets(name)(line));
  const wanted = `${name}="${needed(job, "job")}"`;
  if (wanted.includes("\n")) fail("a variable and its value cannot hold a line break");
  if (lines.some(sets(name))) return lines.map((line) => (sets(name)(line) ? wanted : line));
  const anchor = insertafter ?? insertbefore;
  const index = anchor === undefined ? 0 : lines.findIndex(sets(anchor));
  if (index < 0) fail(`Variable named '${anchor}' not found.`);
  return lines.toSpliced(index + (insertafter === undefined ? 0 : 1), 0, wanted);
}

function editJob(lines: string[], args: Args): string[] {
  const index = lines.indexOf(MARK + args.name);
  if (args.state === "absent") return index < 0 ? lines : lines.toSpliced(index, 2);
  const times = [args.minute, args.hour, args.day, args.month, args.weekday].join(" ");
  if (args.special_time && times !== "* * * * *") fail("You must specify time and date fields or special time.");
  const user = args.cron_file ? [needed(args.user, "user")] : [];
  const job =
    (args.disabled ? "#" : "") +
    [
      args.special_time ? `@${args.special_time}` : times,
      ...user,
      needed(args.job, "job").replace(/^[\r\n]+|[\r\n]+$/g, ""),
    ].join(" ");
  if (`${args.name}${job}`.includes("\n")) fail("a job and its name cannot hold a line break");
  const unnamed = lines.findIndex((line, at) => line === job && !lines[at - 1]?.startsWith(MARK));
  return index >= 0
    ? lines.toSpliced(index + 1, 1, job)
    : lines.toSpliced(unnamed < 0 ? lines.length : unnamed, 1, MARK + args.name, job);
}

export default defineModule({
  args: schema,
  aliases: { value: "job", dom: "day", dow: "weekday" },
  async run({ args, host, check }) {
    onlyOneOf(args, "insertafter", "insertbefore");
    if ((args.insertafter ?? args.insertbefore) !== undefined && !args.env)
      fail("Insertafter and insertbefore parameters are valid only with env=yes");
    const file = args.cron_file && (args.cron_file.startsWith("/") ? args.cron_file : `/etc/cron.d/${args.cron_file}`);
    if (file === "/etc/crontab") fail("Will not manage /etc/crontab via cron_file, see documentation.");
    const crontab = [
      "crontab",
      ...(args.user && args.user !== (await host.link.identity()).user ? ["-u", args.user] : []),
    ];
    const listed = file ? undefined : await host.run([...crontab, "-l"]);
    // A user who is not there has no crontab. In check mode, an earlier task may be about to make that user.
    if (listed?.rc && !/no crontab|can't open|user .* unknown/.test(listed.stderr))
      fail(`Unable to read crontab: ${listed.stderr.trim()}`);
    const before = (file ? await host.read(file) : listed && decode(listed.bytes)) ?? "";
    const old = before === "" ? [] : before.replace(/(\r?\n)+$/, "").split(/\r?\n/);
    const lines = (args.env ? editVariable : editJob)(old, args);
    const after = asText(lines);
    let backup: string | undefined;
    // cron does not read a last line that has no line break.
    if (after !== asText(old) || (args.state === "present" && /[^\n]$/.test(before))) {
      if (args.backup && !check) {
        backup = (await host.output(["mktemp", "-t", "crontabXXXXXXXX"])).trim();
        await host.upload(backup, encode(before));
      }
      if (file) await (after.trim() === "" ? host.remove(file) : host.write(file, after, { follow: true }));
      else {
        host.noteDiff(`crontab${args.user ? ` of ${args.user}` : ""}`, before, after);
        await host.change([...crontab, "-"], { stdin: encode(after) });
      }
    }
    const jobs = lines.filter((line) => line.startsWith(MARK)).map((line) => line.slice(MARK.length));
    return {
      jobs,
      envs: lines.flatMap((line) => /^(\S+?)=/.exec(line)?.[1] ?? []),
      cron_file: args.cron_file,
      backup_file: backup,
    };
  },
});
