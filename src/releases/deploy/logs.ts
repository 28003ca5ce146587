// `specwave logs`: what the containers of a release's pods have printed.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type Problem, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { manifestOf } from "../../helm/history.ts";
import { readLog } from "../../kube/logs.ts";
import { type KubeObject, valueAt } from "../../kube/manifest.ts";
import { liveObjects } from "../../kube/objects.ts";
import { containerStatuses, podSpecOf, podsOf } from "../../kube/pods.ts";
import type { HandlerContext, LogQuery } from "../../model/handler.ts";
import { requireInstalled } from "./installed.ts";
import { recordedScrubber } from "./scrub.ts";
import type { ReleaseState } from "./state.ts";
import { logMasker } from "./watch/log-mask.ts";

const LOOK_EVERY_MS = 2000;

/** One run of one container. */
interface Source {
  readonly id: string;
  readonly pod: KubeObject;
  readonly container: string;
}

/** A container that has not started yet has no log. */
function sourcesIn(pod: KubeObject): Source[] {
  return containerStatuses(pod).flatMap((status) => {
    const [container, restarts] = [String(valueAt(status, "name")), valueAt(status, "restartCount")];
    if (valueAt(status, "state", "waiting") && !restarts) return [];
    return { id: `${pod.metadata.uid} ${container} ${restarts}`, pod, container };
  });
}

/** When it follows, it also takes up each pod that comes and each container that restarts, from its first line. */
export async function logs(state: ReleaseState, query: LogQuery, context: HandlerContext): Promise<void> {
  const { follow, sinceSeconds, lines, onLine } = query;
  const { signal } = context;
  const problems: Problem[] = [];
  const readers = new Map<string, Promise<void>>();
  const stop = new AbortController();
  signal.addEventListener("abort", () => stop.abort());

  async function look(isFirst: boolean): Promise<void> {
    // A newer revision may bring other workloads and other secrets, and an old line may hold an old secret.
    const { connection, records, latest } = await requireInstalled(state, context);
    const workloads = await liveObjects(
      connection,
      manifestOf(latest).filter((object) => podSpecOf(object)),
    );
    const pods = (await Promise.all(workloads.map((workload) => podsOf(connection.client, workload)))).flat();
    const maskerOf = logMasker({ connection, scrubber: () => recordedScrubber(state, records) }, () =>
      records.flatMap(manifestOf),
    );

    async function read({ pod, container }: Source): Promise<void> {
      const { namespace = "", name } = pod.metadata;
      const mask = await maskerOf(pod);
      const source = redact(`${name}/${container}`);
      const request = { namespace, pod: name, container, follow, signal: stop.signal };
      try {
        for await (const line of readLog(connection.client, {
          ...request,
          ...(isFirst && { sinceSeconds, tail: lines }),
        }))
          onLine(source, mask(line));
      } catch (error) {
        const message = `cannot read the log of ${source}: ${redact(messageOf(error))}`;
        if (follow) context.note(message);
        else problems.push({ message });
      }
    }
    for (const source of pods.flatMap(sourcesIn)) if (!readers.has(source.id)) readers.set(source.id, read(source));
  }

  try {
    await look(true);
    if (readers.size === 0 && !follow) throw new SpecwaveError(`${state.name} has no pod that has started`);
    while (follow && (await sleep(LOOK_EVERY_MS, true, { signal }).catch(() => false))) await look(false);
    await Promise.all(readers.values());
  } finally {
    stop.abort();
  }
  throwIfAny(problems);
}
