import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { runCache, writeScratch } from "../../core/scratch.ts";
import type { Script } from "../../hosts/script.ts";
import { type Identity, type Reply, type Route, Session } from "../../hosts/session.ts";
import { ShellError } from "../../hosts/shell.ts";
import { sshCommand, sshEnvironment } from "../../model/ssh.ts";
import type { Link } from "../module/shell.ts";
import type { Target } from "./target.ts";

/** By default sshd, on a jump host too, starts to drop connections at ten logins in progress. */
const WAS_DROPPED = /exchange_identification|Connection (reset|closed) by/;
const LOGIN_ATTEMPTS = 3;
const askPassFile = runCache<string>();

/** ssh takes the first value that it is given for a setting. */
const withArguments = ({ command }: Route, ...words: string[]): string[] =>
  command.toSpliced(command.indexOf("ssh") + 1, 0, ...words);

/** ssh gets a password from a program, which reads it from the environment. It is never asked about a host's key. */
function withPassword(route: Route, password: string): Route {
  const file = askPassFile("askpass", () => {
    const path = writeScratch(
      "-askpass",
      '#!/bin/sh\ncase $1 in *assword*) printf "%s\\n" "$SPECWAVE_SSH_PASSWORD" ;; *) exit 1 ;; esac\n',
    );
    chmodSync(path, 0o700);
    return path;
  });
  const env = { ...route.env, SSH_ASKPASS: file, SSH_ASKPASS_REQUIRE: "force", SPECWAVE_SSH_PASSWORD: password };
  return { ...route, command: withArguments(route, "-o", "BatchMode=no", "-o", "NumberOfPasswordPrompts=1"), env };
}

/** The shells of one run. A host reached over ssh has one. Tasks on this machine share a few, however many aliases it has. */
export class Connections {
  readonly #remote = new Map<string, Session>();
  readonly #idle = new Map<string, Session[]>();
  readonly #all = new Set<Session>();

  constructor(readonly root: string) {}

  /** With `isOwn`, no other task waits behind this one. Give the session back when the task has ended. */
  take(key: string, route: Route, isOwn: boolean): Session {
    const known = isOwn ? this.#idle.get(key)?.pop() : this.#remote.get(key);
    if (known?.isOpen) return known;
    if (known) this.#all.delete(known);
    const session = new Session(route);
    this.#all.add(session);
    if (!isOwn) this.#remote.set(key, session);
    return session;
  }

  remote(key: string): Session | undefined {
    return this.#remote.get(key);
  }

  giveBack(key: string, session: Session): void {
    if (!session.isOpen) this.#all.delete(session);
    else if (this.#remote.get(key) !== session) this.#idle.set(key, [...(this.#idle.get(key) ?? []), session]);
  }

  close(): void {
    for (const session of this.#all) session.close();
    for (const known of [this.#all, this.#remote, this.#idle]) known.clear();
  }
}

/** One task's way to its host. It connects when the module first needs to. */
export class TaskLink implements Link {
  #known: { target: Target; route: Route; key: string } | undefined;
  #session: Session | undefined;
  #end: Error | undefined;

  constructor(
    private readonly connections: Connections,
    private readonly findTarget: () => Target,
    private readonly isInBackground = false,
  ) {}

  get isLocal(): boolean {
    return this.#way.target.connection.type === "local";
  }

  async run(script: Script, ownPipes: boolean): Promise<Reply> {
    return (await this.#connect()).run(script, { become: this.#way.target.become, ownPipes });
  }

  async identity(): Promise<Identity> {
    return (await this.#connect()).identity(this.#way.target.become);
  }

  /** Over ssh, sshd makes the connection, so the host needs no program for it. */
  async dial(address: string, port: number, seconds: number): Promise<Duplex> {
    if (this.isLocal) {
      const socket = connect({ host: address, port });
      await once(socket, "connect", { signal: AbortSignal.timeout(seconds * 1000) }).catch((error) => {
        socket.destroy();
        throw error;
      });
      return socket;
    }
    const { route } = this.#way;
    const forward = ["-o", "ControlPath=none", "-o", "LogLevel=DEBUG2", "-W", `[${address}]:${port}`];
    const [program = "", ...args] = withArguments(route, ...forward);
    const child = spawn(program, args, { cwd: route.cwd, env: { ...process.env, ...route.env } });
    let log = "";
    const timer = setTimeout(() => child.kill(), (seconds + 10) * 1000);
    await new Promise<void>((resolve, reject) => {
      child
        .on("error", reject)
        .on("close", () => reject(new Error(/open failed: (.*)/.exec(log)?.[1]?.trim() ?? "ssh cannot forward to it")));
      child.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-4096);
        if (log.includes("open confirm")) resolve();
      });
    }).finally(() => clearTimeout(timer));
    return Duplex.from({ readable: child.stdout, writable: child.stdin })
      .on("error", () => {})
      .on("close", () => child.kill());
  }

  disconnect(seconds?: number): void {
    const { key, route } = this.#way;
    (this.#session ?? this.connections.remote(key))?.close();
    this.#session = undefined;
    if (seconds === undefined || this.isLocal) return;
    this.#known = {
      ...this.#way,
      route: { ...route, command: withArguments(route, "-o", `ConnectTimeout=${seconds}`) },
    };
  }

  /** Ends what is running, and lets the module start nothing more. */
  abandon(reason: Error): void {
    this.#end = reason;
    this.#session?.close();
  }

  release(): void {
    if (this.#session) this.connections.giveBack(this.#way.key, this.#session);
    this.#session = undefined;
  }

  get #way(): { target: Target; route: Route; key: string } {
    if (this.#known) return this.#known;
    const target = this.findTarget();
    const { connection, folder, password } = target;
    const plain = {
      command: sshCommand(connection),
      env: sshEnvironment(connection),
      cwd: connection.type === "local" ? folder : this.connections.root,
    };
    const route = password === undefined ? plain : withPassword(plain, password);
    this.#known = { target, route, key: JSON.stringify(route) };
    return this.#known;
  }

  async #connect(): Promise<Session> {
    if (this.#end) throw this.#end;
    const { key, route } = this.#way;
    for (let attempt = 1; !this.#session; attempt++) {
      this.#session = this.connections.take(key, route, this.isLocal || this.isInBackground);
      try {
        await this.#session.identity(this.#way.target.become);
      } catch (error) {
        this.#session = undefined;
        const wasDropped = error instanceof ShellError && error.stage === "connect" && WAS_DROPPED.test(error.output);
        if (!wasDropped || attempt === LOGIN_ATTEMPTS) throw error;
        await sleep(attempt * 500);
      }
    }
    return this.#session;
  }
}
