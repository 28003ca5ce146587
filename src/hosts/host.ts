import { setMaxListeners } from "node:events";
import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { LogFields } from "../core/log.ts";
import { redact, rememberSecret } from "../core/redact.ts";
import { printable } from "../core/terminal.ts";
import type { Connection } from "../model/service.ts";
import { logIn, shellFor } from "./pool.ts";
import { type Script, withoutReport } from "./script.ts";
import { type RemoteShell, type ScriptResult, ShellError, type Streams } from "./shell.ts";

export interface HostEvent extends LogFields {
  readonly step: string;
  readonly host?: string;
  readonly outcome: "started" | "ok" | "unchanged" | "failed" | "skipped";
  readonly seconds?: number;
  readonly detail?: string;
}

/** What work on hosts needs to know of the run. */
export interface RunContext {
  readonly root: string;
  /** The folder of the saved plan that is applied. */
  readonly planDir?: string;
  readonly owner: string;
  readonly vaultIds?: readonly string[];
  readonly signal: AbortSignal;
  note(message: string): void;
  event(event: HostEvent): void;
}

/** The host gave no answer, or the wrong key. */
export class Unreachable extends SpecwaveError {}

const LINES_SHOWN = 20;

/** A secret that a control character splits is whole once that is gone, so the text is masked before and after. */
export const maskOutput = (output: string): string => redact(redact(output).replace(/(?![\t\r\n])\p{Cc}/gu, ""));

/** The end of what a program printed, fit to show: masked, and free of terminal codes. */
export function excerpt(output: string): string[] {
  const lines = maskOutput(output).split(/[\r\n]+/);
  const shown = lines.filter((line) => line.trim() !== "").slice(-LINES_SHOWN);
  return shown.map((line) => printable(line.slice(0, 500)));
}

/** A machine on which scripts run as root. */
export class Host {
  readonly name: string;
  readonly connection: Connection;

  constructor(
    { name, connection }: { readonly name: string; readonly connection: Connection },
    readonly context: RunContext,
  ) {
    this.name = name;
    this.connection = connection;
    setMaxListeners(0, context.signal);
    if (connection.becomePassword) rememberSecret(connection.becomePassword.text);
  }

  /** Gives the script's output. `what` completes "cannot …" when it fails. */
  async run(what: string, script: Script): Promise<string> {
    const { code, output } = await this.tryRun(script);
    if (code !== 0) throw this.error(`cannot ${what} (exit ${code})`, { notes: excerpt(withoutReport(output)) });
    return output;
  }

  /** It throws only when the host is out of reach or the run is interrupted. */
  tryRun(script: Script): Promise<ScriptResult> {
    return this.#explaining(async () => (await this.#shell()).run(script, this.context.signal));
  }

  /** Runs a script over a connection of its own, and gives its exit code. Other scripts do not wait for it. */
  stream(script: Script, streams: Streams): Promise<number> {
    const { root, signal } = this.context;
    return this.#explaining(async () => (await logIn(this.connection, root)).stream(script, streams, signal));
  }

  /** Logs in, unless the run has done so. */
  connect(): Promise<RemoteShell> {
    return this.#explaining(() => this.#shell());
  }

  /** Reports `work` as one step of a rollout. */
  step<T>(step: string, work: () => Promise<T>): Promise<T> {
    return timeStep(this.context, { step, host: this.name }, work);
  }

  error(message: string, more: Omit<Problem, "message"> = {}): SpecwaveError {
    return new SpecwaveError({ message: `${this.name}: ${message}`, ...more });
  }

  async #explaining<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (this.context.signal.aborted) throw this.error("interrupted");
      throw error instanceof ShellError ? this.#explain(error) : error;
    }
  }

  #shell(): Promise<RemoteShell> {
    const { root, signal } = this.context;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", reject);
      shellFor(this.connection, root)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener("abort", reject));
    });
  }

  #explain({ stage, output }: ShellError): SpecwaveError {
    const notes = excerpt(output).filter((line) => !line.startsWith("@"));
    if (stage === "run") return new Unreachable({ message: `${this.name}: the connection was lost`, notes });
    if (stage === "login") {
      const hint = this.connection.become
        ? "let this user run sudo, and set ansible_become_password if sudo asks for one"
        : "log in as root, or set ansible_become: true";
      return this.error("cannot become root", { notes, hint });
    }
    if (!output.includes("Host key verification failed")) {
      return new Unreachable({ message: `${this.name} is unreachable`, notes });
    }
    const hint = "check the host's key, then put it in known_hosts";
    return new Unreachable({ message: `${this.name} is refused: its host key is unknown or has changed`, notes, hint });
  }
}

export async function timeStep<T>(
  context: RunContext,
  subject: Pick<HostEvent, "step" | "host">,
  work: () => Promise<T>,
): Promise<T> {
  const start = performance.now();
  const seconds = (): number => Math.round(performance.now() - start) / 1000;
  context.event({ ...subject, outcome: "started" });
  try {
    const result = await work();
    context.event({ ...subject, outcome: "ok", seconds: seconds() });
    return result;
  } catch (error) {
    const detail =
      error instanceof SpecwaveError ? error.problems[0]?.message.replace(`${subject.host}: `, "") : undefined;
    context.event({ ...subject, outcome: "failed", seconds: seconds(), detail });
    throw error;
  }
}
