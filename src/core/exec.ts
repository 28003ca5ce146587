import { type StdioOptions, spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { codeOf, SpecwaveError } from "./errors.ts";
import { causeOf } from "./files.ts";

export interface ExecOptions {
  readonly cwd?: string;
  /** Added to this process's environment; `undefined` unsets. Secrets go here or in `input`, never in arguments. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string | Uint8Array;
  /** The program reads this process's own input, in place of `input`. */
  readonly interactive?: boolean;
  /** Aborting sends SIGTERM and waits, so that the program can leave things sound. */
  readonly signal?: AbortSignal;
  /** A program that still runs this long after an abort is killed. */
  readonly graceMs?: number;
  readonly timeoutMs?: number;
  readonly onStderr?: (chunk: string) => void;
}

export interface ExecResult {
  /** `null` when a signal ended it. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stdoutBytes: Buffer;
  readonly stderr: string;
}

/** Runs a program without a shell. It rejects only when the program cannot start. */
export function exec(program: string, args: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { cwd, env, input, interactive, signal, graceMs, timeoutMs, onStderr } = options;
  return new Promise((resolve, reject) => {
    const stdio: StdioOptions = [interactive ? "inherit" : "pipe", "pipe", "pipe"];
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, timeout: timeoutMs, stdio });
    let killer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      child.kill("SIGTERM");
      if (graceMs !== undefined) killer = setTimeout(() => child.kill("SIGKILL"), graceMs).unref();
    };
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    const out: Buffer[] = [];
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => out.push(chunk));
    child.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
      stderr += chunk;
      onStderr?.(chunk);
    });
    // A program may exit before it reads its input; its exit code tells the story.
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", (error) => {
      const hint = codeOf(error) === "ENOENT" ? "install it and put it on PATH; `specwave doctor` says how" : undefined;
      reject(new SpecwaveError({ message: `cannot run ${program}: ${causeOf(error)}`, hint }));
    });
    child.on("close", (code) => {
      clearTimeout(killer);
      signal?.removeEventListener("abort", stop);
      const stdoutBytes = Buffer.concat(out);
      resolve({ code, stdout: stdoutBytes.toString(), stdoutBytes, stderr });
    });
  });
}

/** The path of a program on PATH. */
export function tryFindProgram(name: string, path: string = process.env.PATH ?? ""): string | undefined {
  for (const folder of path.split(delimiter).filter(Boolean)) {
    const candidate = join(folder, name);
    try {
      accessSync(candidate, constants.X_OK);
      if (statSync(candidate).isFile()) return candidate;
    } catch {
      // Not in this folder.
    }
  }
  return undefined;
}

/** One word for a POSIX shell, whatever it holds. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
