import { isUtf8 } from "node:buffer";
import type { Duplex } from "node:stream";
import { printBytes, type Script, sh, timeLimit } from "../../hosts/script.ts";
import type { Identity, Reply } from "../../hosts/session.ts";
import { fail } from "./define.ts";
import { URL_PASSWORD } from "./url-logins.ts";

/** The way to one host, as one user. */
export interface Link {
  readonly isLocal: boolean;
  run(script: Script, ownPipes: boolean): Promise<Reply>;
  identity(): Promise<Identity>;
  /** Connects to a port from where the host stands. */
  dial(address: string, port: number, seconds: number): Promise<Duplex>;
  /** The next script logs in anew, and waits this long for the host to answer. */
  disconnect(seconds?: number): void;
}

/** A program and its arguments, or shell code made with `sh`. */
export type Command = readonly string[] | Script;

export interface CommandOptions {
  readonly stdin?: string | Buffer;
  readonly cwd?: string;
  /** Over the task's `environment`. Secrets go here or in `stdin`, where no other user of the host can see them. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Leaves the login's locale and PATH alone. By default messages are English, and the sbin folders are on PATH. */
  readonly asLoggedIn?: boolean;
  /** Ends a program after this long. Its `rc` is then 124. */
  readonly seconds?: number;
}

export interface CommandResult {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
  /** `stdout`, byte for byte. */
  readonly bytes: Buffer;
}

/** What `--diff` shows of one change. */
export interface Diff {
  readonly subject: string;
  readonly before: string;
  readonly after: string;
}

const TOOLING = sh`export LC_ALL=C.UTF-8 LANGUAGE= PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"`;
const VARIABLE = /\$(?:(\w+)|\{(\w+)\})/g;

/** Text needs no process to decode it. */
export function printContent(content: string | Buffer): Script {
  const isText = typeof content === "string" ? !content.includes("\0") : isUtf8(content) && !content.includes(0);
  return isText ? sh`printf %s ${content.toString()}` : printBytes(content);
}

const toResult = ({ code, stdout, stderr }: Reply): CommandResult => ({
  rc: code,
  bytes: stdout,
  stderr: stderr.toString(),
  get stdout() {
    return stdout.toString();
  },
});

export function orFail(result: CommandResult, what: string): CommandResult {
  if (result.rc === 0) return result;
  const { rc, stdout, stderr } = result;
  return fail(`${what}: ${(stderr.trim() || stdout.trim()).split("\n").at(-1) || `exit code ${rc}`}`, {
    rc,
    stdout,
    stderr,
  });
}

export const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);

/** Runs commands on a host for one call of a module. */
export class HostShell {
  /** Whether anything was changed through it, or in check mode would have been. */
  changed = false;
  readonly diffs: Diff[] = [];

  constructor(
    readonly link: Link,
    protected readonly settings: {
      readonly check: boolean;
      readonly diff: boolean;
      readonly environment: () => ReadonlyMap<string, string>;
    },
  ) {}

  /** Runs a command that changes nothing, in check mode too. A failure is only its `rc`. */
  async run(command: Command, options: CommandOptions = {}): Promise<CommandResult> {
    return toResult(await this.link.run(this.scriptFor(command, options), true));
  }

  /** As `run`, but it gives what was printed, and a failure fails the task. */
  async output(command: Command, options?: CommandOptions): Promise<string> {
    return orFail(await this.run(command, options), `${nameOf(command)} failed`).stdout;
  }

  /** Runs a command that changes the host, except in check mode. A failure fails the task. */
  async change(command: Command, options?: CommandOptions): Promise<CommandResult | undefined> {
    const result = this.settings.check
      ? undefined
      : orFail(await this.run(command, options), `${nameOf(command)} failed`);
    this.changed = true;
    return result;
  }

  /** Runs shell code of a module's own, under `set -e` and without the task's `environment`. It starts no daemon. */
  async script(script: Script): Promise<CommandResult> {
    return toResult(await this.link.run(sh`set -e; ${TOOLING}; ${script}`, false));
  }

  /** As `script`, for code that changes the host. `what` completes "cannot …". */
  async alter(what: string, script: Script): Promise<CommandResult | undefined> {
    const result = this.settings.check ? undefined : orFail(await this.script(script), `cannot ${what}`);
    this.changed = true;
    return result;
  }

  /** The shell code that `run` would run. */
  scriptFor(command: Command, { stdin, cwd, env = {}, asLoggedIn, seconds }: CommandOptions): Script {
    // What runs as the user is logged in is the playbook's own command, whose arguments are its author's choice.
    if (!asLoggedIn && !("code" in command)) refuseLogins(command);
    const body =
      "code" in command
        ? `{ ${command.code}\n}`
        : sh`exec ${seconds !== undefined && timeLimit(seconds)} ${command}`.code;
    const lines = [
      ...this.#exports(env),
      ...(asLoggedIn ? [] : [TOOLING]),
      ...(cwd === undefined ? [] : [sh`cd -- ${cwd} || exit`]),
      { code: stdin === undefined ? body : `${printContent(stdin).code} | ${body}` },
    ];
    return sh`${lines}`;
  }

  /** Notes a change for `--diff`. Anything but text is shown as JSON. */
  noteDiff(subject: string, before: unknown, after: unknown): void {
    const show = (value: unknown): string =>
      typeof value === "string" ? value : `${JSON.stringify(value, null, 4)}\n`;
    if (this.settings.diff) this.diffs.push({ subject, before: show(before), after: show(after) });
  }

  /** The first of these programs that the host has. */
  async which(...programs: readonly string[]): Promise<string | undefined> {
    const find = sh`for each in ${programs}; do if command -v "$each" >/dev/null; then printf %s "$each"; break; fi; done`;
    return (await this.link.run(this.scriptFor(find, {}), false)).stdout.toString() || undefined;
  }

  /** Expands `~`, `~user` and `$NAME` as the host would. A name that is not set stays as it is. */
  async expand(text: string): Promise<string> {
    const names = [...new Set([...text.matchAll(VARIABLE)].map(([, bare, braced]) => bare ?? braced ?? ""))].filter(
      (name) => !/^\d/.test(name),
    );
    const [tilde, user] = /^~([\w.][\w.-]*)?(?=\/|$)/.exec(text) ?? [];
    if (names.length === 0 && tilde === undefined) return text;
    // The names hold only word characters, so they can be code.
    const words = [`~${user ?? ""}`, ...names.map((name) => `"\${${name}+=}\${${name}}"`)];
    const { stdout } = await this.link.run(
      this.scriptFor({ code: `printf '%s\\0' ${words.join(" ")}` }, { asLoggedIn: true }),
      false,
    );
    const [home = "", ...values] = stdout.toString().split("\0");
    const rest = text.slice(tilde?.length).replace(VARIABLE, (whole, bare, braced) => {
      const value = values[names.indexOf(bare ?? braced)];
      return value ? value.slice(1) : whole;
    });
    return tilde === undefined ? rest : home + rest;
  }

  #exports(own: NonNullable<CommandOptions["env"]>): Script[] {
    const variables = [...this.settings.environment(), ...Object.entries(own)].filter(
      ([, value]) => value !== undefined,
    );
    return variables.map(([name, value]) => {
      if (!/^[A-Za-z_]\w*$/.test(name)) fail(`"${name}" cannot be the name of an environment variable`);
      // `command` keeps a name that is read-only in this shell, such as UID, from ending it.
      return sh`command export ${`${name}=${value}`} 2>/dev/null || true`;
    });
  }
}

export function refuseLogins(words: readonly string[]): void {
  if (words.some((word) => word.search(URL_PASSWORD) >= 0))
    fail(`a URL's password would be on the command line of ${words[0]}, which every user of the host can read`);
}

const nameOf = (command: Command): string => ("code" in command ? "a script" : (command[0] ?? ""));
