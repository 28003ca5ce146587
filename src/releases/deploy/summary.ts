// The few phrases that open a release's diff. They come from snapshots, so they hold no secret.
import { isDeepStrictEqual } from "node:util";
import { type KubeObject, listAt, valueAt } from "../../kube/manifest.ts";
import type { Snapshot } from "../../model/handler.ts";
import { fromEntries } from "../preview/entries.ts";
import { VARIES } from "../preview/mask.ts";

export interface Versions {
  readonly version?: string;
  readonly appVersion?: string;
}

export interface Summarised {
  readonly before: Snapshot;
  readonly after: Snapshot;
  /** It is unset for a first install. */
  readonly from?: Versions;
  readonly to: Versions;
  /** The chart is rendered anew, so what is random in it changes. */
  readonly isRendered: boolean;
  /** The keys of the entries whose objects are made again. */
  readonly recreated: readonly string[];
}

const MOST_NAMED = 5;

export function listSome(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return more > 1 ? `${names.slice(0, MOST_NAMED).join(", ")} and ${more} more` : names.join(", ");
}

/** `Deployment/app/api` becomes `Deployment/api`. */
const shortKey = (key: string): string => key.replace(/\/.*\//, "/");

function versionPhrases({ from, to }: Summarised): string[] {
  const phrase = (name: string, old: string | undefined, now: string | undefined): string[] => {
    if (!now || old === now) return [];
    return [old ? `${name} ${old} → ${now}` : `${name} ${now}`];
  };
  return [...phrase("chart", from?.version, to.version), ...phrase("app", from?.appVersion, to.appVersion)];
}

function workloadsIn(snapshot: Snapshot): Map<string, KubeObject> {
  const isWorkload = /^(Deployment|StatefulSet|DaemonSet|ReplicaSet|Rollout|Job|CronJob|Pod)\/.*(?<! \(hook\))$/;
  const entries = Object.entries(snapshot).filter(([key]) => isWorkload.test(key));
  return new Map(fromEntries(Object.fromEntries(entries)).map(({ key, body }) => [key, body]));
}

/** Gives each container's image by the container's name. */
function imagesOf(workload: KubeObject | undefined): Map<unknown, string> {
  const outer = valueAt(workload, "spec", "jobTemplate", "spec") ?? valueAt(workload, "spec");
  const pod = valueAt(outer, "template", "spec") ?? outer;
  const containers = ["initContainers", "containers"].flatMap((field) => listAt(pod, field));
  return new Map(containers.map((each) => [valueAt(each, "name"), String(valueAt(each, "image") ?? "")]));
}

function describeImage(old: string | undefined, image: string): string {
  const short = (text: string): string => text.replace(/(@sha256:\w{12})\w+/, "$1");
  if (!old) return short(image);
  const [repository = ""] = /^[^@]*:(?![^@]*\/)/.exec(old) ?? [];
  return `${short(old)} → ${short(image.startsWith(repository) ? image.slice(repository.length) : image)}`;
}

function rolls(old: KubeObject | undefined, workload: KubeObject, isRendered: boolean): boolean {
  if (!old || !/^(Deployment|StatefulSet|DaemonSet|Rollout)$/.test(workload.kind)) return false;
  if (valueAt(workload, "spec", "updateStrategy", "type") === "OnDelete") return false;
  const template = valueAt(workload, "spec", "template") ?? {};
  const isRandom = isRendered && JSON.stringify(template).includes(VARIES);
  return isRandom || !isDeepStrictEqual(valueAt(old, "spec", "template"), template);
}

export function summarise(change: Summarised): string[] {
  const { isRendered, recreated } = change;
  const [before, after] = [workloadsIn(change.before), [...workloadsIn(change.after)]];
  const images = after.flatMap(([key, workload]) => {
    const old = imagesOf(before.get(key));
    const changed = [...imagesOf(workload)].filter(([name, image]) => image && old.get(name) !== image);
    return changed.map(([name, image]) => describeImage(old.get(name), image));
  });
  const rolled = after.filter(([key, body]) => !recreated.includes(key) && rolls(before.get(key), body, isRendered));
  const phrase = (word: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${word} ${listSome([...new Set(names)])}`] : [];
  return [
    ...versionPhrases(change),
    ...phrase(new Set(images).size > 1 ? "images" : "image", images),
    ...phrase(
      "rolls",
      rolled.map(([key]) => shortKey(key)),
    ),
    ...phrase("recreates", recreated.map(shortKey)),
  ];
}
