// A shell on a host for a playbook. Unlike a service's, it belongs to whoever logs in, can become any user, and keeps
// a script's two streams apart, byte for byte. It runs one script at a time, and starts no process of its own for it.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import pLimit from "p-limit";
import { SpecwaveError } from "../core/errors.ts";
import { causeOf } from "../core/files.ts";
import { type Script, sh } from "./script.ts";
import { ShellError } from "./shell.ts";

/** The program that gives a shell on the host when one more word, the shell's command, is added to it. */
export interface Route {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
}

export interface Become {
  readonly method: "sudo" | "su";
  readonly user: string;
  readonly password?: string;
  readonly program?: string;
  readonly flags?: readonly string[];
}

export interface Identity {
  readonly uid: number;
  readonly gid: number;
  readonly user: string;
  readonly home: string;
  readonly umask: number;
  readonly hasSelinux: boolean;
}

export interface Reply {
  readonly code: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

export interface ScriptOptions {
  readonly become?: Become;
  /** The script may leave a process behind. It gets pipes of its own, so that what that prints reaches no later reply. */
  readonly ownPipes?: boolean;
}

/** No exit code is this high. */
const ENTERED = 1000;
const LOGIN_TIMEOUT_MS = 120_000;
const PIPE_GRACE_MS = 1000;
const LONGEST_MARK = 64;

const GREETING = sh`[ -r . ] || cd 2>/dev/null || cd /
  if command -v sed >/dev/null; then specwave_pass() { LC_ALL=C exec sed "/^$1/q"; }; else specwave_pass() { exec cat; }; fi
  printf '\n%s:%s:%s:%s:%s:%s' "$(umask)" "$(id -u)" "$(id -g)" "$(id -un 2>/dev/null)" "$([ ! -e /sys/fs/selinux/enforce ] || echo 1)" "$HOME"`;

const endOf = (mark: string): string => `printf '\\n%s %s\\n' ${mark} $?; printf '\\n%s 0\\n' ${mark} >&2`;

/** One of the shell's two streams, cut into replies at their marks. */
class Channel {
  #chunks: Buffer[] = [];
  #tail = "";
  #waiting: { readonly mark: string; readonly resolve: (part: [Buffer, number]) => void } | undefined;

  constructor(stream: Readable) {
    stream.on("data", (chunk: Buffer) => this.#take(chunk));
  }

  get text(): string {
    return Buffer.concat(this.#chunks).toString();
  }

  upTo(mark: string): Promise<[bytes: Buffer, code: number]> {
    return new Promise((resolve) => {
      this.#waiting = { mark: `\n${mark} `, resolve };
    });
  }

  #take(chunk: Buffer): void {
    this.#chunks.push(chunk);
    const recent = this.#tail + chunk.toString("latin1");
    this.#tail = recent.slice(-LONGEST_MARK);
    const start = this.#waiting ? recent.indexOf(this.#waiting.mark) : -1;
    if (!this.#waiting || start < 0 || !recent.includes("\n", start + 1)) return;
    const bytes = Buffer.concat(this.#chunks);
    const { mark, resolve } = this.#waiting;
    [this.#chunks, this.#tail, this.#waiting] = [[], "", undefined];
    resolve([
      bytes.subarray(0, bytes.length - (recent.length - start)),
      Number.parseInt(recent.slice(start + mark.length), 10),
    ]);
  }
}

export class Session {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #stdout: Channel;
  readonly #stderr: Channel;
  readonly #inTurn = pLimit(1);
  readonly #login: Promise<Identity>;
  /** The shell of another user, which reads the same input until it exits. */
  #inner: { readonly key: string; readonly mark: string; readonly identity: Identity } | undefined;
  #isReady = false;
  #end: SpecwaveError | undefined;
  #reject: ((error: Error) => void) | undefined;

  constructor({ command: [program = "", ...args], cwd, env }: Route) {
    // Detached, so that Ctrl-C reaches only us. When we die, the shell's input ends and so does the shell.
    const child = spawn(program, [...args, "exec /bin/sh -s"], {
      cwd,
      env: { ...process.env, ...env },
      detached: true,
    });
    this.#child = child;
    this.#stdout = new Channel(child.stdout);
    this.#stderr = new Channel(child.stderr);
    child.stdin.on("error", () => {});
    child.on("error", (error) => this.#fail(new ShellError("connect", `cannot run ${program}: ${causeOf(error)}`)));
    // A proxy command, or a master connection, may outlive ssh and keep its pipes open.
    child.on("exit", async () => {
      await once(child, "close", { signal: AbortSignal.timeout(PIPE_GRACE_MS) }).catch(() => {});
      this.#fail(new ShellError(this.#isReady ? "run" : "connect", this.#stderr.text.trim()));
    });
    this.#login = this.#inTurn(() => this.#inTime("connect", () => this.#greet()));
    this.#login.then(
      () => (this.#isReady = true),
      () => {},
    );
  }

  get isOpen(): boolean {
    return this.#end === undefined && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Who runs the scripts. */
  identity(become?: Become): Promise<Identity> {
    return this.#inTurn(() => this.#switchTo(become));
  }

  /** A script that was cut short on its way does not parse, and so does not run. */
  run({ code }: Script, { become, ownPipes }: ScriptOptions = {}): Promise<Reply> {
    if (code.includes("\0")) throw new SpecwaveError("a command or a path cannot hold a NUL character");
    return this.#inTurn(async () => {
      await this.#switchTo(become);
      const mark = randomUUID();
      const script = `( ${code}\n) </dev/null; ${endOf(mark)}`;
      const pass = `specwave_pass ${mark}`;
      return this.#ask(
        ownPipes ? `{ { { ${script}; } 2>&3 3>&- 4>&- | ${pass} >&4 3>&-; } 3>&1 | ${pass} >&2; } 4>&1` : script,
        mark,
      );
    });
  }

  /** Ends the shell, and gives up on a script that is still running. */
  close(reason: SpecwaveError = new ShellError("run", "the connection was closed")): void {
    const { pid } = this.#child;
    const isBusy = this.#reject !== undefined && this.isOpen;
    this.#fail(reason);
    if (isBusy && pid !== undefined) process.kill(-pid, "SIGTERM");
  }

  #fail(error: SpecwaveError): void {
    this.#end ??= error;
    this.#reject?.(this.#end);
    const { stdin, stdout, stderr } = this.#child;
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    this.#child.unref();
  }

  async #ask(text: string, mark: string): Promise<Reply> {
    if (this.#end) throw this.#end;
    try {
      const [[stdout, code], [stderr]] = await new Promise<[[Buffer, number], [Buffer, number]]>((resolve, reject) => {
        this.#reject = reject;
        Promise.all([this.#stdout.upTo(mark), this.#stderr.upTo(mark)]).then(resolve);
        this.#child.stdin.write(`${text}\n`);
      });
      return { code, stdout, stderr };
    } finally {
      this.#reject = undefined;
    }
  }

  async #inTime<T>(stage: ShellError["stage"], work: () => Promise<T>): Promise<T> {
    const timer = setTimeout(
      () => this.close(new ShellError(stage, "no shell answered in two minutes")),
      LOGIN_TIMEOUT_MS,
    );
    try {
      return await work();
    } finally {
      clearTimeout(timer);
    }
  }

  /** Whatever the login prints comes before the last line. */
  async #greet(): Promise<Identity> {
    const mark = randomUUID();
    const { stdout } = await this.#ask(`${GREETING.code}; ${endOf(mark)}`, mark);
    const [umask = "", uid, gid, user = "", selinux, ...home] = stdout.toString().split("\n").at(-1)?.split(":") ?? [];
    return {
      umask: Number.parseInt(umask, 8),
      uid: Number(uid),
      gid: Number(gid),
      user,
      home: home.join(":"),
      hasSelinux: selinux === "1",
    };
  }

  async #switchTo(wanted: Become | undefined): Promise<Identity> {
    const login = await this.#login;
    const become = wanted?.user === login.user ? undefined : wanted;
    const key = become && JSON.stringify(become);
    if (this.#inner && this.#inner.key !== key) {
      await this.#ask("exit", this.#inner.mark);
      this.#inner = undefined;
    }
    if (!become || !key) return login;
    this.#inner ??= { key, ...(await this.#inTime("login", () => this.#enter(become))) };
    return this.#inner.identity;
  }

  /** The password is sent only when it is asked for, or the shell would read it as a command. */
  async #enter(become: Become): Promise<{ mark: string; identity: Identity }> {
    const mark = randomUUID();
    const prompt = become.method === "sudo" ? `password-${mark}` : "Password:";
    let answered = 0;
    const answer = (): void => {
      if (this.#stderr.text.split(prompt).length - 1 <= answered) return;
      if (become.password !== undefined && answered++ === 0) this.#child.stdin.write(`${become.password}\n`);
      else
        this.close(
          new ShellError("login", become.password === undefined ? "a password is required" : "the password is wrong"),
        );
    };
    this.#child.stderr.on("data", answer);
    try {
      const { code, stderr } = await this.#ask(`${becomeCommand(become, mark, prompt).code}; ${endOf(mark)}`, mark);
      if (code !== ENTERED) throw new ShellError("login", stderr.toString().replaceAll(prompt, "").trim());
    } finally {
      this.#child.stderr.off("data", answer);
    }
    return { mark, identity: await this.#greet() };
  }
}

function becomeCommand(
  { method, user, password, program = method, flags }: Become,
  mark: string,
  prompt: string,
): Script {
  const announce = `echo; echo ${mark} ${ENTERED}`;
  const serve = `${announce}; { ${announce}; } >&2; exec /bin/sh -s`;
  if (method === "su") return sh`LC_MESSAGES=C ${program} ${flags} ${user} -c ${sh`/bin/sh -c ${serve}`.code}`;
  const given = (flags ?? ["-H"]).filter((flag) => flag !== "-n");
  return sh`${program} ${given} ${password === undefined ? ["-n"] : ["-S", "-p", prompt]} -u ${user} /bin/sh -c ${serve}`;
}
