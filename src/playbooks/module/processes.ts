// What `command`, `shell` and their kin share.
import { randomInt } from "node:crypto";
import { posix } from "node:path";
import type { output } from "zod/mini";
import { shellQuote } from "../../core/exec.ts";
import { isSecret } from "../../core/secret.ts";
import { type Script, sh } from "../../hosts/script.ts";
import { clockAt } from "../../jinja/time/calendar.ts";
import { strftime } from "../../jinja/time/strftime.ts";
import { FREE_FORM, fail, type ModuleContext, type Result, type TaskContext } from "./define.ts";
import type { ModuleHost } from "./host.ts";
import * as p from "./parameters.ts";
import { type CommandOptions, type CommandResult, orFail } from "./shell.ts";

export const COMMAND_PARAMETERS = p.object({
  [FREE_FORM]: p.maybeText,
  cmd: p.maybeText,
  chdir: p.maybePath,
  creates: p.maybePath,
  removes: p.maybePath,
  stdin: p.maybeText,
  stdin_add_newline: p.on,
  strip_empty_ends: p.on,
});

export const jobsFolder = ({ host, task }: Pick<ModuleContext<unknown>, "host" | "task">): Promise<string> =>
  host.expand(String(task.variable("ansible_async_dir") ?? "~/.ansible_async"));

export const shellOf = (task: TaskContext): string => String(task.variable("ansible_shell_executable") || "/bin/sh");

export interface Invocation extends Pick<CommandOptions, "env"> {
  readonly command: readonly string[];
}

/** The text travels in the environment, which unlike a command line no other user can read. */
export function throughShell(shell: string, text: string, task: TaskContext): Invocation {
  const name = posix.basename(shell);
  if (/^(a|r?ba|da|[mo]?k|po|ya|z)?sh$/.test(name)) {
    return {
      command: [shell, "-c", 'eval "$SPECWAVE_COMMAND"'],
      env: { SPECWAVE_COMMAND: `unset SPECWAVE_COMMAND; ${text}` },
    };
  }
  if (/^(platform-)?python[\d.]*$/.test(name)) {
    return {
      command: [shell, "-c", 'exec(__import__("os").environ.pop("SPECWAVE_COMMAND"))'],
      env: { SPECWAVE_COMMAND: text },
    };
  }
  if (task.holdsSecret(text))
    fail(`this text holds a secret, and ${name} takes it only on its command line: pass the secret in \`environment\``);
  return { command: [shell, "-c", text] };
}

/** Whether anything matches a path that may have wildcards. */
export async function anyMatches(host: ModuleHost, glob: string, cwd?: string): Promise<boolean> {
  const code = glob.replace(/\[!?[\w.-]+\]|[*?]|[^*?[]+|\[/g, (part) =>
    /^([*?]|\[.+\])$/s.test(part) ? part : shellQuote(part),
  );
  const test = sh`${cwd !== undefined && sh`cd -- ${cwd}`}
    for each in ${{ code }}; do if [ -e "$each" ] || [ -h "$each" ]; then exit 0; fi; done; exit 1`;
  return (await host.script(test)).rc === 0;
}

const stamp = (time: number): string =>
  strftime(`%Y-%m-%d %H:%M:%S.${String(time % 1000).padStart(3, "0")}000`, clockAt(time, false), undefined);

export function commandResult(
  { rc, stdout, stderr }: Omit<CommandResult, "bytes">,
  started: number,
  ended: number,
  strips = true,
): Result {
  const tidy = (text: string): string => (strips ? text.replace(/(?<![\r\n])[\r\n]+$/, "") : text);
  const delta = `${Math.floor((ended - started) / 3_600_000)}:${new Date(ended - started).toISOString().slice(14, 23)}000`;
  const msg = rc === 0 ? "" : "non-zero return code";
  return {
    changed: true,
    rc,
    stdout: tidy(stdout),
    stderr: tidy(stderr),
    start: stamp(started),
    end: stamp(ended),
    delta,
    msg,
  };
}

/** What `async_status` must know of a job. A command that holds a secret is left out. */
export interface JobNote {
  readonly cmd?: unknown;
  readonly seconds?: number;
}

/** A job writes its streams and then its exit code into a folder, where `async_status` finds them. */
async function startJob(host: ModuleHost, jobs: string, script: Script, about: JobNote): Promise<Result> {
  const id = `j${randomInt(2 ** 47)}`;
  const folder = `${jobs}/${id}`;
  const start = sh`mkdir -p -m 700 ${folder}; date +%s%3N >${folder}/start
    printf %s ${JSON.stringify(about)} >${folder}/about
    ( trap '' HUP; set +e
      ( ${script}
      ) >${folder}/stdout 2>${folder}/stderr
      echo "$? $(date +%s%3N)" >${folder}/draft; mv ${folder}/draft ${folder}/end ) >/dev/null 2>&1 &`;
  const { code, stderr } = await host.link.run(start, true);
  orFail({ rc: code, stdout: "", stderr: stderr.toString(), bytes: stderr }, "cannot start the job");
  return { changed: true, started: true, finished: false, ansible_job_id: id, results_file: folder };
}

export async function runCommand(
  { args, host, check, task }: ModuleContext<output<typeof COMMAND_PARAMETERS>>,
  cmd: unknown,
  { command, env }: Invocation,
): Promise<Result> {
  const { creates, removes } = args;
  const chdir = args.chdir || undefined;
  const idle = {
    cmd,
    rc: 0,
    stdout: "",
    stderr: "",
    start: null,
    end: null,
    delta: null,
    changed: false,
    failed: false,
  };
  if (chdir !== undefined && (await host.stat(chdir, { follow: true }))?.type !== "directory") {
    fail(`Unable to change directory before execution: ${chdir} is no folder`, { ...idle, rc: null });
  }
  const reason =
    (creates && (await anyMatches(host, creates, chdir)) && { path: creates, is: "exists" }) ||
    (removes && !(await anyMatches(host, removes, chdir)) && { path: removes, is: "does not exist" });
  if (reason) {
    const msg = `${check ? "Would" : "Did"} not run command since '${reason.path}' ${reason.is}`;
    return { ...idle, msg, stdout: `skipped, since ${reason.path} ${reason.is}` };
  }
  // A host that cannot be reached is unreachable in check mode too.
  if (check) await host.link.identity();
  if (check)
    return {
      ...idle,
      msg: "Command would have run if not in check mode",
      ...(creates || removes ? { changed: true } : { skipped: true }),
    };
  const stdin = args.stdin ? args.stdin + (args.stdin_add_newline ? "\n" : "") : undefined;
  const options = { stdin, env, cwd: chdir, asLoggedIn: true, seconds: task.asyncSeconds };
  if (task.asyncSeconds) {
    const isPlain = !isSecret(cmd) && !task.holdsSecret([cmd].flat().join(" "));
    const about = { cmd: isPlain ? cmd : undefined, seconds: task.asyncSeconds };
    return startJob(host, await jobsFolder({ host, task }), host.scriptFor(command, options), about);
  }
  const started = Date.now();
  const result = await host.run(command, options);
  const refusal =
    /^[^\n]*sh: (?:line )?\d+: (?:exec: )?(.*): (not found|No such file or directory|Permission denied)\n/.exec(
      result.stderr,
    );
  if (result.rc >= 126 && refusal?.[1] === command[0]) {
    fail(`cannot run ${command[0]}: ${refusal?.[2]}`, { cmd, rc: result.rc === 127 ? 2 : 13, stdout: "", stderr: "" });
  }
  return { cmd, ...commandResult(result, started, Date.now(), args.strip_empty_ends) };
}
