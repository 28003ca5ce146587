import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { EngineEvent } from "@pulumi/pulumi/automation/events.js";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { MASKING_VARIABLE } from "../../model/resource.ts";
import { MESSAGES, STREAMING_PREVIEW } from "../internals.ts";
import { pulumiArguments, pulumiEnvironment } from "./cli.ts";
import type { Workspace } from "./workspace.ts";

export interface ProcessOptions {
  readonly env: Readonly<Record<string, string>>;
  /** Aborted with the name of the signal that this process got. */
  readonly signal: AbortSignal;
  onEvent(event: EngineEvent): void;
}

export interface ProcessResult {
  readonly ok: boolean;
  /** What it printed besides its events. */
  readonly output: string;
}

/** How long a Ctrl-C is given to reach Pulumi by itself. A second one would end it without saving the state. */
const GRACE_MS = 5000;

function tryParseEvent(line: string): EngineEvent | undefined {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

/** Runs `pulumi preview`, `up`, `refresh` or `destroy`, and follows its events. */
export function runPulumi(
  workspace: Workspace,
  args: readonly string[],
  options: ProcessOptions,
): Promise<ProcessResult> {
  const { signal, onEvent } = options;
  log.debug(`pulumi ${args.join(" ")}`);
  // Pulumi would die of a closed terminal with the lock held. Under nohup it gets our SIGINT instead.
  const child = spawn("nohup", ["pulumi", ...pulumiArguments([...args, "--json", "--stack", workspace.fullName])], {
    cwd: workspace.folder,
    env: {
      ...process.env,
      ...pulumiEnvironment(workspace),
      ...STREAMING_PREVIEW,
      [MASKING_VARIABLE]: "true",
      ...options.env,
    },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  let cancelling = false;
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    output += chunk;
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    const event = tryParseEvent(line);
    if (!event) output += `${line}\n`;
    else if (MESSAGES.interrupted.test(event.stdoutEvent?.message ?? "")) cancelling = true;
    else onEvent(event);
  });

  // A terminal sends Ctrl-C to Pulumi as well; `kill` does not.
  const passOn = (): void => void (cancelling || child.kill("SIGINT"));
  const interrupt = (): void => void setTimeout(passOn, signal.reason === "SIGINT" ? GRACE_MS : 0).unref();
  signal.addEventListener("abort", interrupt);
  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(new SpecwaveError(`cannot run pulumi: ${causeOf(error)}`)));
    child.on("close", (code) => {
      signal.removeEventListener("abort", interrupt);
      resolve({ ok: code === 0, output });
    });
  });
}
