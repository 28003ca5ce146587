// Reads what a pod's container has printed. Nothing here is masked.
import { createInterface } from "node:readline";
import type { KubeClient } from "./client.ts";
import { type KubeObject, listAt, valueAt } from "./manifest.ts";
import { namespacePath } from "./objects.ts";

export interface LogRequest {
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
  /** Go on until the container ends or `signal` is aborted. */
  readonly follow?: boolean;
  /** Only the lines of the last so many seconds. */
  readonly sinceSeconds?: number;
  /** Only the last so many lines. */
  readonly tail?: number;
  /** Read the container's run before this one, which is the one that crashed. */
  readonly previous?: boolean;
  /** Start each line with its time, in RFC 3339, and a space. */
  readonly timestamps?: boolean;
  /** Aborting ends the lines without an error. */
  readonly signal?: AbortSignal;
}

/** The names of a pod's containers, in the order in which they start. */
export const containersOf = (pod: KubeObject): string[] =>
  ["initContainers", "containers"]
    .flatMap((field) => listAt(pod, "spec", field))
    .map((container) => String(valueAt(container, "name")));

/** The server answers 403 without the right `get` on `pods/log`, and 400 for a container that has not started. */
export async function* readLog(client: KubeClient, request: LogRequest): AsyncGenerator<string> {
  const { namespace, pod, container, follow, sinceSeconds, tail, previous, timestamps, signal } = request;
  const since = sinceSeconds === undefined ? undefined : Math.max(1, Math.ceil(sinceSeconds));
  const fields = Object.entries({ container, follow, previous, timestamps, sinceSeconds: since, tailLines: tail });
  const query = Object.fromEntries(fields.flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]])));
  const path = `${namespacePath(namespace)}/pods/${encodeURIComponent(pod)}/log`;
  yield* readLines(client, path, query, { signal, isEndless: follow });
}

/** The lines of any answer that comes bit by bit, such as a log or a watch. */
export async function* readLines(
  client: KubeClient,
  path: string,
  query: Readonly<Record<string, string>>,
  options: { readonly signal?: AbortSignal; readonly isEndless?: boolean },
): AsyncGenerator<string> {
  try {
    const response = await client.read(path, query, options);
    try {
      yield* createInterface({ input: response, crlfDelay: Number.POSITIVE_INFINITY });
    } finally {
      response.destroy();
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
}
