import { setMaxListeners } from "node:events";
import { log } from "./log.ts";

/** Turns Ctrl-C, SIGTERM and a closed terminal into one abort, so that running steps can end soundly. */
export class Interruption {
  private readonly controller = new AbortController();

  /** It is aborted with the name of the signal that this process got. */
  readonly signal = this.controller.signal;

  /** `leaves` says what a run that is ended at once leaves behind. */
  constructor(private readonly leaves = "it locked") {
    setMaxListeners(0, this.signal);
  }

  /** While `work` runs, a first signal aborts, and a second Ctrl-C or SIGTERM ends the process. */
  async during<T>(work: () => Promise<T>, { isQuiet = false } = {}): Promise<T> {
    const interrupt = (signal: string): void => {
      // A closed terminal sends SIGHUP more than once, and nobody is there to insist.
      if (this.signal.aborted && signal === "SIGHUP") return;
      if (this.signal.aborted) process.exit(1);
      if (!isQuiet)
        log.warn(
          `stopping: no more steps will start. Interrupting again ends the run at once, and leaves ${this.leaves}`,
        );
      this.controller.abort(signal);
    };
    const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
    for (const signal of signals) process.on(signal, interrupt);
    try {
      return await work();
    } finally {
      for (const signal of signals) process.off(signal, interrupt);
    }
  }
}
