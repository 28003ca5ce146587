// The commands that a helmfile runs on this machine before and after a release's change.
import { resolve } from "node:path";
import { problemsOf, SpecwaveError } from "../../core/errors.ts";
import { exec, shellQuote } from "../../core/exec.ts";
import { redact } from "../../core/redact.ts";
import { type MarkedText, maskText } from "../../core/secret.ts";
import { resolveContext } from "../../kube/config.ts";
import { kubeconfigOf } from "../../kube/credentials.ts";
import { PartialFailure } from "../../model/handler.ts";
import type { PlannedRelease, SyncHook } from "../../model/release.ts";
import { scrubberOf } from "./scrub.ts";
import type { ReleaseState } from "./state.ts";
import type { ReachedInput } from "./wanted.ts";

const LAST_LINES = 20;

const shown = (command: readonly MarkedText[]): string =>
  redact(command.map((word) => shellQuote(maskText(word))).join(" "));

export const syncHookNotes = ({ syncHooks = [] }: PlannedRelease): string[] =>
  syncHooks.map(({ event, command }) => `runs its ${event} hook: ${shown(command)}`);

async function runHook(input: ReachedInput, hook: SyncHook, hasFailed: boolean): Promise<void> {
  const { context } = input;
  const command = (hasFailed && hook.afterFailure) || hook.command;
  const [program = "", ...args] = command.map(({ text }) => text);
  const [step, started] = [hook.event, Date.now()];
  // A hook's kubectl must reach the cluster that the `--kube-*` flags name, and not the kubeconfig's current one.
  const hasFlags = Object.values(context.kube).some(Boolean);
  const env = hasFlags ? { KUBECONFIG: kubeconfigOf(resolveContext(context.kube)) } : {};
  context.event({ step, outcome: "started", detail: shown(command) });
  const { code, stdout, stderr } = await exec(program, args, {
    cwd: resolve(context.root, hook.dir),
    env,
    signal: context.signal,
  });
  const lines = async (): Promise<string[]> =>
    `${stdout}\n${stderr}`
      .split("\n")
      .filter(Boolean)
      .map(await scrubberOf(input));
  for (const line of hook.showLogs ? await lines() : [])
    context.event({ step: "log", outcome: "ok", detail: `${step}: ${line}` });
  context.event({ step, outcome: code === 0 ? "ok" : "failed", seconds: (Date.now() - started) / 1000 });
  if (code === 0) return;
  const cause = code === null ? "was interrupted" : `failed with exit code ${code}`;
  throw new SpecwaveError({
    message: `its ${step} hook ${cause}: ${shown(command)}`,
    notes: (await lines()).slice(-LAST_LINES),
  });
}

/** As under helmfile, a failed `presync` stops the change, and `postsync` runs whatever became of it. */
export async function withSyncHooks(input: ReachedInput, change: () => Promise<ReleaseState>): Promise<ReleaseState> {
  const run = async (event: SyncHook["event"], hasFailed: boolean): Promise<void> => {
    const due = (input.release.syncHooks ?? []).filter((hook) => hook.event === event);
    for (const hook of input.context.signal.aborted ? [] : due) await runHook(input, hook, hasFailed);
  };
  let state: ReleaseState;
  try {
    await run("presync", false);
    state = await change();
  } catch (error) {
    await run("postsync", true).catch((cause) => input.context.note(problemsOf(cause)[0]?.message ?? ""));
    throw error;
  }
  await run("postsync", false).catch((error: unknown) => {
    // Without its inputs the revision does not count as up to date, so the next run goes through the hooks again.
    throw new PartialFailure(problemsOf(error), {
      ...state,
      inputs: undefined,
      owed: ["a hook failed after its last change"],
    });
  });
  return state;
}
