// `specwave logs`: what the containers of a release's pods have printed.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type Problem, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { manifestOf } from "../../helm/history.ts";
import { type LogRequest, readLog } from "../../kube/logs.ts";
import { type KubeObject, valueAt } from "../../kube/manifest.ts";
import { liveObjects } from "../../kube/objects.ts";
import { podSpecOf } from "../../kube/pod-spec.ts";
import { containerStatuses } from "../../kube/pod-status.ts";
import { podsOf } from "../../kube/pods.ts";
import type { HandlerContext, LogQuery, Snapshot } from "../../model/handler.ts";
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
export async function logs(
  state: ReleaseState,
  query: LogQuery,
  context: HandlerContext,
  applied: Snapshot = {},
): Promise<void> {
  const { follow, sinceSeconds, lines, onLine } = query;
  const { signal } = context;
  const problems: Problem[] = [];
  const readers = new Map<string, Promise<void>>();
  /** Where to start again in each log that failed. */
  const retries = new Map<string, Pick<LogRequest, "sinceSeconds" | "tail">>();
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
    const maskerOf = logMasker({ connection, scrubber: () => recordedScrubber(state, records, applied) }, () =>
      records.flatMap(manifestOf),
    );

    async function read({ id, pod, container }: Source): Promise<void> {
      const { namespace = "", name } = pod.metadata;
      const source = redact(`${name}/${container}`);
      let start = retries.get(id) ?? (isFirst ? { sinceSeconds, tail: lines } : {});
      retries.delete(id);
      try {
        const mask = await maskerOf(pod);
        for await (const line of readLog(connection.client, {
          namespace,
          pod: name,
          container,
          follow,
          signal: stop.signal,
          ...start,
        })) {
          onLine(source, mask(line));
          start = { tail: 0 };
        }
      } catch (error) {
        const message = `cannot read the log of ${source}: ${redact(messageOf(error))}`;
        if (follow) context.note(`${message}; it is tried again`);
        else problems.push({ message });
        retries.set(id, start);
      }
    }
    for (const source of pods.flatMap(sourcesIn))
      if (!readers.has(source.id) || retries.has(source.id)) readers.set(source.id, read(source));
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
