import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, SpecwaveError } from "../core/errors.ts";
import { causeOf, writeAtomically } from "../core/files.ts";
import { log } from "../core/log.ts";
import { formatMetrics, type MeasuredRun } from "./print/metrics.ts";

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

/** Gives what writes `--metrics` when the run has ended. A failure to write then is only a warning. */
export function metricsWriter(file: string): (run: Omit<MeasuredRun, "endedAt" | "seconds">) => void {
  const path = writablePath(file);
  return (run) => {
    try {
      writeAtomically(path, formatMetrics({ ...run, endedAt: new Date(), seconds: process.uptime() }));
    } catch (error) {
      log.warn(messageOf(error));
    }
  };
}
