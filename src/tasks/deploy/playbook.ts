// A task that is a playbook. Its preview is a run in check mode.
import { canonicalJson } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import { maskText } from "../../core/secret.ts";
import { delegated } from "../../model/delegated.ts";
import { type HandlerContext, PartialFailure, type Snapshot, type UnitHandler } from "../../model/handler.ts";
import { fingerprintsOf, type PlannedPlaybook } from "../../model/play.ts";
import type { PlannedTask } from "../../model/task.ts";
import { type Journal, openRun, problemOf } from "../../playbooks/in-graph.ts";
import { type Preview, previewOf } from "../../playbooks/preview.ts";
import type { PlayOptions } from "../../playbooks/run/options.ts";
import type { RunState } from "../../playbooks/run/state.ts";
import { EXIT, loadPlaybooks, refuseLacks, runPlaybooks } from "../../playbooks/runner.ts";

interface PlaybookState {
  readonly format: 1;
  /** The hosts that `--limit`, a hold or `--skip-unreachable` kept the last run from. */
  readonly leftOut?: readonly string[];
  readonly failed?: true;
}

const NOTHING: Preview = { entries: [], reasons: [], notes: [], unpredicted: [], notChecked: [], hosts: [] };
const HOSTS_NAMED = 4;

/** One run of check mode serves a whole diff and its apply. After the apply, there is nothing left to show. */
const previews = new Map<string, Promise<Preview>>();

const playbookOf = (task: PlannedTask): PlannedPlaybook => task.playbook as PlannedPlaybook;
const keyOf = (task: PlannedTask, { owner }: HandlerContext): string => owner + canonicalJson(task.playbook);

async function play(
  task: PlannedTask,
  context: HandlerContext,
  own: Partial<PlayOptions>,
): Promise<{ run: RunState; journal: Journal; leftOut: Set<string> }> {
  const { file, tags, skipTags, limit, setting } = playbookOf(task);
  const { limit: chosen, heldHosts } = context.options;
  const leftOut = new Set<string>();
  function isAllowed(host: string): boolean {
    if ((chosen && !chosen.includes(host)) || heldHosts?.includes(host)) leftOut.add(host);
    return !leftOut.has(host);
  }
  const { run, journal } = await openRun(setting, context, { tags, skipTags, limit, isAllowed, ...own });
  const playbooks = loadPlaybooks(run, [file]);
  if (own.check && context.options.stateOnly) refuseLacks(run, playbooks);
  else if ((await runPlaybooks(run, playbooks)) === EXIT.interrupted) throw new SpecwaveError("interrupted");
  return { run, journal, leftOut };
}

function preview(task: PlannedTask, context: HandlerContext): Promise<Preview> {
  const key = keyOf(task, context);
  const known =
    previews.get(key) ??
    play(task, context, { check: true, diff: true, isPreview: true }).then(({ run, journal }) =>
      previewOf(run, journal),
    );
  previews.set(key, known);
  return known;
}

function describe(task: PlannedTask, { fingerprint, standIn }: HandlerContext): Snapshot {
  const { file, tags, skipTags, limit, inputs } = playbookOf(task);
  const settings = Object.entries({ file, tags: tags.join(", "), skipTags: skipTags.join(", "), limit }).filter(
    ([, value]) => value,
  );
  const lines = (rows: readonly (readonly unknown[])[]): string => rows.map((row) => `${row.join(": ")}\n`).join("");
  const entries = {
    playbook: lines(settings),
    reads: lines(Object.entries(fingerprintsOf(inputs, fingerprint))),
    triggers: lines(task.triggers.map((trigger) => [maskText(trigger, standIn)])),
  };
  return Object.fromEntries(Object.entries(entries).filter(([, text]) => text !== ""));
}

export const playbookHandler: UnitHandler<PlannedTask, PlaybookState> = {
  ...delegated<PlannedTask>("a playbook", {
    async digestInputs(task) {
      const { setting, ...playbook } = playbookOf(task);
      return [playbook, task.triggers];
    },
    renderSnapshot: async (task, _previous, context) => describe(task, context),
  }),
  async readLive(state, live, context, task) {
    const { notChecked, unpredicted, reasons } = task?.playbook ? await preview(task, context) : NOTHING;
    // Where there is a change, its own notes say this.
    return { state, live, notChecked, notes: reasons.length === 0 ? unpredicted : [] };
  },
  async pendingWork(task, { leftOut = [] }, context) {
    const due = leftOut.filter((host) => context.options.limit?.includes(host) ?? true);
    return [
      ...(await preview(task, context)).reasons,
      ...(due.length > 0 ? [`${someOf(due, HOSTS_NAMED)}: pending`] : []),
    ];
  },
  async effects(task, state, _snapshots, context) {
    const { entries, notes, unpredicted, notChecked, hosts, reasons } = await preview(task, context);
    const isSaid = state !== undefined && reasons.length === 0;
    return {
      deletions: [],
      kept: [],
      entries,
      hosts,
      notes: [...notes, ...(isSaid ? [] : unpredicted)],
      notChecked: state ? [] : notChecked,
    };
  },
  async apply(task, _state, context) {
    const failed = { format: 1, failed: true } as const;
    const { run, journal, leftOut } = await play(task, context, {}).catch((error: unknown) => {
      throw error instanceof SpecwaveError ? new PartialFailure(error.problems, failed) : error;
    });
    const failures = journal.failures(run).filter(({ status, host }) => {
      if (status === "unreachable" && context.options.skipUnreachable) leftOut.add(host);
      return !leftOut.has(host);
    });
    if (failures.length > 0 || run.failed.size > 0) {
      throw new PartialFailure(
        failures.length > 0 ? failures.map(problemOf) : [{ message: "its playbook failed" }],
        failed,
      );
    }
    previews.set(keyOf(task, context), Promise.resolve(NOTHING));
    return { format: 1, ...(leftOut.size > 0 && { leftOut: [...leftOut] }) };
  },
  async status({ failed, leftOut }) {
    if (failed) return { state: "failed", detail: "its playbook did not succeed" };
    return leftOut
      ? { state: "pending", detail: `it has not run on ${someOf(leftOut, HOSTS_NAMED)}` }
      : { state: "deployed" };
  },
  close: () => previews.clear(),
};
