// `specwave test`: runs the test hooks of the revision that is deployed.
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { didYouMean } from "../../core/suggest.ts";
import { helmTest } from "../../helm/commands.ts";
import { isPending } from "../../helm/history.ts";
import { decodeRecord } from "../../helm/storage/store.ts";
import { hookEvents, objectsOfRelease, parseObjects } from "../../kube/manifest.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import { requireInstalled } from "./installed.ts";
import { recordedScrubber } from "./scrub.ts";
import type { ReleaseState } from "./state.ts";
import { runStep, type Step } from "./steps.ts";
import { watchHelm } from "./watch/rollout.ts";

export async function runTests(
  state: ReleaseState,
  only: readonly string[],
  context: HandlerContext,
  applied: Snapshot = {},
): Promise<string[]> {
  const { connection, latest } = await requireInstalled(state, context);
  // Helm writes the results into the revision's record, which would undo what the other run has written there.
  if (isPending(latest)) throw new SpecwaveError(`revision ${latest.revision} of ${state.name} is ${latest.status}`);

  const release = decodeRecord(latest);
  const hooks = (release.hooks ?? []).flatMap(({ manifest }) => parseObjects(manifest));
  const tests = hooks.filter((hook) => hookEvents(hook).some((event) => /^test(-success)?$/.test(event)));
  const runs = tests.filter(({ kind }) => kind === "Pod" || kind === "Job");
  const names = runs.map(({ metadata }) => metadata.name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown)
    throw new SpecwaveError({
      message: `${state.name} has no test "${unknown}"`,
      hint: didYouMean(unknown, names.map(redact)),
    });
  if (tests.length === 0) return [];

  const step: Step = { name: "test", connection, context, scrubber: () => recordedScrubber(state, [latest], applied) };
  const objects = objectsOfRelease(release).flatMap(({ body, role }) => (role === "object" ? body : []));
  // A test may need the ConfigMaps and accounts that are test hooks too.
  const support = tests.filter((hook) => !runs.includes(hook)).map(({ metadata }) => metadata.name);
  await runStep(step, async (signal) => {
    await watchHelm(step, { policy: state, objects }, signal, (run) =>
      helmTest(connection, state, only.length > 0 ? [...only, ...support] : [], run),
    );
    return undefined;
  });
  return (only.length > 0 ? only : names).map(redact);
}
