import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { SpecwaveError } from "../core/errors.ts";
import { shellQuote } from "../core/exec.ts";
import { causeOf } from "../core/files.ts";
import type { Connection } from "../model/service.ts";
import { sshCommand, sshEnvironment } from "../model/ssh.ts";
import type { Script } from "./script.ts";

export interface ScriptResult {
  readonly code: number;
  /** Standard output and standard error, interleaved. */
  readonly output: string;
}

/** A shell that could not start, or that ended. `login` means that the host answered, but gave no root shell. */
export class ShellError extends SpecwaveError {
  constructor(
    readonly stage: "connect" | "login" | "run",
    readonly output: string,
  ) {
    super(output);
  }
}

const READY = "specwave:ready";
const STREAMING = "specwave:streaming";
const ASKS_PASSWORD = "specwave:password";
const SSH_FAILED = 255;
const PIPE_GRACE_MS = 2000;
const LOGIN_TIMEOUT_MS = 120_000;

// Scripts run side by side and share one pipe. Each line of a reply is short enough to be written in one piece.
const PRELUDE = String.raw`PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin; export PATH; umask 022; cd /
reply() {
  for line in $(base64 -w 900) .; do printf '%s %s\n' "$1" "$line"; done
}
`;

/** The command for the user's login shell, which need not be a POSIX one. */
function loginCommand({ become, becomePassword }: Connection): string {
  const serve = `echo; echo ${READY}; exec /bin/sh -s`;
  const sudo = `exec sudo -H ${becomePassword ? `-S -p ${ASKS_PASSWORD}` : "-n"} /bin/sh -c "${serve}"`;
  const refuse = `echo "$(id -un) is not root" >&2; exit 1`;
  return `/bin/sh -c ${shellQuote(`if [ "$(id -u)" = 0 ]; then ${serve}; else ${become ? sudo : refuse}; fi`)}`;
}

interface Job {
  readonly lines: string[];
  readonly resolve: (result: ScriptResult) => void;
  readonly reject: (error: Error) => void;
}

/** The two ends of a script that has a connection to itself. */
export interface Streams {
  /** Opens what the script reads. Without it, the script's input ends only when the connection does. */
  input?(): Readable;
  onLine(line: string): void;
}

/** One root shell on a host, over one ssh connection. It runs any number of scripts at once. */
export class RemoteShell {
  /** Settles when the shell takes scripts, or never will. */
  readonly ready: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #jobs = new Map<string, Job>();
  #takeStreamed: ((line: string) => void) | undefined;
  #lastId = 0;
  #errors = "";
  #isReady = false;
  #end: ShellError | undefined;

  constructor(connection: Connection, root: string) {
    const [program = "", ...args] = sshCommand(connection);
    // Detached, so that Ctrl-C reaches only us. When we die, the shell's input ends and so does the shell.
    this.#child = spawn(program, [...args, loginCommand(connection)], {
      cwd: root,
      env: { ...process.env, ...sshEnvironment(connection) },
      detached: true,
    });
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.setEncoding("utf8").on("data", (chunk: string) => this.#takeErrors(chunk, connection));
    // A proxy command, or a master connection, may outlive ssh and keep its pipes open.
    this.#child.on("exit", () => setTimeout(() => this.#closePipes(), PIPE_GRACE_MS).unref());
    this.ready = new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.#abandon("no shell answered in two minutes"), LOGIN_TIMEOUT_MS).unref();
      createInterface({ input: this.#child.stdout }).on("line", (line) => {
        if (this.#takeStreamed) return this.#takeStreamed(line);
        if (this.#isReady) return this.#takeReply(line);
        if (line !== READY) return;
        clearTimeout(timer);
        this.#begin();
        resolve();
      });
      this.#child.on("error", (error) => reject(new SpecwaveError(`cannot run ${program}: ${causeOf(error)}`)));
      this.#child.on("close", (code) => reject(this.#finish(code)));
    });
  }

  get isOpen(): boolean {
    return this.#end === undefined;
  }

  /** Runs a script under `set -e`. A script that was cut short on its way does not parse, and so does not run. */
  run(script: Script, signal: AbortSignal): Promise<ScriptResult> {
    const id = String(++this.#lastId);
    const giveUp = (): void => this.#jobs.get(id)?.reject(signal.reason);
    return new Promise<ScriptResult>((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#end) throw this.#end;
      signal.addEventListener("abort", giveUp);
      this.#jobs.set(id, { lines: [], resolve, reject });
      this.#holdProcessWhileBusy();
      this.#child.stdin.write(`{ ( set -e\n${script.code}\n) </dev/null 2>&1; printf '\\n%s' $?; } | reply ${id} &\n`);
    }).finally(() => {
      signal.removeEventListener("abort", giveUp);
      this.#jobs.delete(id);
      this.#holdProcessWhileBusy();
    });
  }

  /** Gives the whole connection to one script, which then ends it. Bytes go in as they are, and lines come as printed. */
  stream(script: Script, { input, onLine }: Streams, signal: AbortSignal): Promise<number> {
    const giveUp = (): void => this.#jobs.get(STREAMING)?.reject(signal.reason);
    let source: Readable | undefined;
    return new Promise<number>((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#end) throw this.#end;
      signal.addEventListener("abort", giveUp);
      let hasBegun = false;
      // The shell reads ahead, so no byte is sent before it says that it has parsed the script.
      this.#takeStreamed = (line) => {
        if (hasBegun) return onLine(line);
        hasBegun = line === STREAMING;
        source = hasBegun ? input?.().on("error", reject) : undefined;
        source?.pipe(this.#child.stdin);
      };
      this.#jobs.set(STREAMING, { lines: [], resolve: ({ code }) => resolve(code), reject });
      this.#holdProcessWhileBusy();
      this.#child.stdin.write(`{ echo ${STREAMING}; ( set -e\n${script.code}\n) 2>&1; exit; }\n`);
    }).finally(() => {
      signal.removeEventListener("abort", giveUp);
      source?.destroy();
      this.#jobs.delete(STREAMING);
      this.close();
      this.#holdProcessWhileBusy();
    });
  }

  /** Scripts that are still running finish on their own. */
  close(): void {
    this.#child.stdin.end();
    if (!this.#isReady) this.#child.kill();
  }

  #begin(): void {
    this.#isReady = true;
    this.#errors = "";
    this.#child.stdin.write(PRELUDE);
    this.#holdProcessWhileBusy();
  }

  /** The password is sent only when sudo asks for it, or the shell would read it as a command. */
  #takeErrors(chunk: string, { becomePassword }: Connection): void {
    const countPrompts = (): number => this.#errors.split(ASKS_PASSWORD).length - 1;
    const before = countPrompts();
    this.#errors += chunk;
    if (this.#isReady || !becomePassword || countPrompts() === before) return;
    if (before === 0) this.#child.stdin.write(`${becomePassword.text}\n`);
    else this.#child.stdin.end();
  }

  #takeReply(line: string): void {
    const [id = "", data = ""] = line.split(" ");
    const job = this.#jobs.get(id);
    if (data !== ".") return void job?.lines.push(data);
    const text = Buffer.from(job?.lines.join("") ?? "", "base64").toString();
    const last = text.lastIndexOf("\n");
    job?.resolve({ code: Number.parseInt(text.slice(last + 1), 10), output: text.slice(0, last) });
  }

  #abandon(reason: string): void {
    this.#errors += reason;
    this.#child.kill();
  }

  #closePipes(): void {
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
  }

  #finish(code: number | null): ShellError {
    const isLost = code === SSH_FAILED || code === null;
    if (!isLost) this.#jobs.get(STREAMING)?.resolve({ code, output: "" });
    const failedStage = isLost ? "connect" : "login";
    this.#end = new ShellError(this.#isReady ? "run" : failedStage, this.#errors.replaceAll(ASKS_PASSWORD, "").trim());
    for (const job of this.#jobs.values()) job.reject(this.#end);
    return this.#end;
  }

  #holdProcessWhileBusy(): void {
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of [this.#child, stdin as Socket, stdout as Socket, stderr as Socket]) {
      if (this.#jobs.size > 0) handle.ref();
      else handle.unref();
    }
  }
}
