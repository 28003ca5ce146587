import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, SpecwaveError } from "../core/errors.ts";
import { causeOf, writeAtomically } from "../core/files.ts";
import { log } from "../core/log.ts";
import type { RunEvent, RunResult } from "../model/run.ts";
import { findTarget } from "../plan/target.ts";
import type { MetricsOptions } from "./deploy-options.ts";
import { type Common, finish, withProgress } from "./operate.ts";
import { formatMetrics } from "./print/metrics.ts";

/** Checked before any change. The file is replaced by a rename, which must not befall a link or a device. */
function writablePath(file: string): string {
  try {
    if (existsSync(file) && !statSync(file).isFile()) throw new Error("it is not a regular file");
    const path = existsSync(file) ? realpathSync(file) : resolve(file);
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    return path;
  } catch (error) {
    throw new SpecwaveError(`--metrics cannot write ${file}: ${causeOf(error)}`);
  }
}

/** For a run that failed before it had a result. */
function tryNameStack(options: MetricsOptions): string {
  try {
    return options.stack ?? findTarget(options).name;
  } catch {
    return "";
  }
}

/** Makes a run and prints how it ended. `--metrics` is written whatever the end, and never changes the exit code. */
export async function measured(
  command: string,
  options: MetricsOptions & { readonly json?: boolean },
  run: (common: Common) => Promise<RunResult>,
): Promise<number> {
  if (!options.metrics) return finish(await withProgress(options, run), options);
  const path = writablePath(options.metrics);
  const events: RunEvent[] = [];
  let result: RunResult | undefined;
  function write(): void {
    const stack = result?.stack ?? tryNameStack(options);
    try {
      writeAtomically(
        path,
        formatMetrics({ command, stack, endedAt: new Date(), seconds: process.uptime(), events, result }),
      );
    } catch (error) {
      log.warn(messageOf(error));
    }
  }
  // A second Ctrl-C ends the process without unwinding.
  process.once("exit", write);
  try {
    result = await withProgress(options, ({ kube, onEvent: show }) => {
      const onEvent = (event: RunEvent): void => {
        show(event);
        events.push(event);
      };
      return run({ kube, onEvent });
    });
    return finish(result, options);
  } finally {
    process.off("exit", write);
    write();
  }
}
