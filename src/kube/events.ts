import type { Json } from "../core/secret.ts";
import type { KubeClient } from "./client.ts";
import { type KubeObject, valueAt } from "./manifest.ts";
import { namespacePath } from "./objects.ts";

/** Kubernetes keeps one event for a thing that happens again and again, and counts. Times are the cluster's. */
export interface KubeEvent {
  readonly uid: string;
  readonly subject: { readonly uid: string; readonly name: string };
  /** The container that it is about, if any. */
  readonly container?: string;
  readonly isWarning: boolean;
  readonly reason: string;
  readonly message: string;
  readonly count: number;
  readonly firstMs: number;
  readonly lastMs: number;
}

function toEvent(item: Json): KubeEvent {
  const text = (...path: string[]): string => String(valueAt(item, ...path) ?? "");
  const first = text("firstTimestamp") || text("metadata", "creationTimestamp");
  return {
    uid: text("metadata", "uid"),
    subject: { uid: text("involvedObject", "uid"), name: text("involvedObject", "name") },
    container: /\{(.*)\}/.exec(text("involvedObject", "fieldPath"))?.[1],
    isWarning: text("type") === "Warning",
    reason: text("reason"),
    message: text("message").trim(),
    count: Number(text("series", "count") || text("count")) || 1,
    firstMs: Date.parse(first),
    lastMs: Date.parse(text("series", "lastObservedTime") || text("lastTimestamp") || first),
  };
}

/** A namespace's events, the oldest first. */
export async function listEvents(client: KubeClient, namespace: string, onlyWarnings: boolean): Promise<KubeEvent[]> {
  const query = onlyWarnings ? { fieldSelector: "type=Warning" } : undefined;
  const { items } = await client.call<{ items: Json[] }>(`${namespacePath(namespace)}/events`, { query });
  return items.map(toEvent).sort((a, b) => a.lastMs - b.lastMs);
}

export const eventsOf = (events: readonly KubeEvent[], objects: readonly KubeObject[]): KubeEvent[] =>
  events.filter(({ subject }) => objects.some(({ metadata }) => metadata.uid === subject.uid));

export const describeEvent = ({ subject, reason, message }: KubeEvent): string =>
  `event of ${subject.name}: ${reason}: ${message}`;
