import type { RunEvent, RunResult } from "../model/run.ts";
import { findTarget } from "../plan/target.ts";
import type { MetricsOptions } from "./deploy-options.ts";
import { metricsWriter } from "./metrics-file.ts";
import { type Common, finish, withProgress } from "./operate.ts";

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
  const writeMetrics = metricsWriter(options.metrics);
  const events: RunEvent[] = [];
  let result: RunResult | undefined;
  const write = (): void => writeMetrics({ command, stack: result?.stack ?? tryNameStack(options), events, result });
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
