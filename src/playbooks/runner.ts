// Runs Ansible's playbooks with no Python. `load/` reads them, `run/` is the engine, and `modules/` do the work.
import { problemsOf, SpecwaveError } from "../core/errors.ts";
import { type Playbook, Unplayable } from "./load/model.ts";
import { PlaybookLoader } from "./load/playbook.ts";
import { runPlay } from "./run/play.ts";
import type { RunState } from "./run/state.ts";
import { lacksOf } from "./support.ts";

/** As `ansible-playbook` has them. */
export const EXIT = { ok: 0, error: 1, failed: 2, unreachable: 4, unplayable: 4, interrupted: 99 } as const;

export function loadPlaybooks(run: RunState, files: readonly string[]): Playbook[] {
  const loader = new PlaybookLoader(run.project, run.renderStatic);
  return files.map((file) => ({ file, plays: loader.file(file, run.project.config.root) }));
}

/** Stops a run that is sure to reach something that specwave lacks, before it changes anything. */
export function refuseLacks(run: RunState, playbooks: readonly Playbook[]): void {
  const sure = lacksOf(
    run,
    playbooks.flatMap(({ plays }) => plays),
  ).filter(({ isSure }) => isSure);
  if (sure.length > 0) throw new Unplayable(sure);
}

/** Gives the exit code. It throws for a fault that ends the run with no recap. */
export async function runPlaybooks(run: RunState, playbooks: readonly Playbook[]): Promise<number> {
  const { observer, options } = run;
  refuseLacks(run, playbooks);
  try {
    for (const { plays } of playbooks) {
      for (const play of plays) if (!run.isOver) await runPlay(run, play);
      await Promise.all([...run.jobs.values()].map(({ ending }) => ending));
      options.signal.throwIfAborted();
      observer.recap?.(run.counts);
      if (run.unreachable.size > 0) return EXIT.unreachable;
      if (run.failed.size > 0) return EXIT.failed;
    }
    if (run.startAt === undefined) return EXIT.ok;
    throw new SpecwaveError({
      message: `no task is named "${run.startAt}"`,
      hint: "--start-at-task cannot look inside an include",
    });
  } catch (error) {
    if (!options.signal.aborted) throw error instanceof Unplayable ? new SpecwaveError(problemsOf(error)) : error;
    observer.recap?.(run.counts);
    return EXIT.interrupted;
  } finally {
    run.connections.close();
  }
}
