// What is wrong with one of nelm's annotations, alone or on its object. No text quotes a value, which may be secret.
import { tryParseDuration } from "../../core/fields.ts";
import { nearest } from "../../core/suggest.ts";
import type { ManifestObject } from "../../kube/manifest.ts";
import { listOf, NelmAnnotations, propertiesOf } from "./annotations.ts";

/** Says what a value must be, if it is not that. */
type Check = (value: string) => string | undefined | Promise<string | undefined>;

const anything: Check = () => undefined;
const matching =
  (pattern: RegExp, what: string): Check =>
  (value) =>
    pattern.test(value) ? undefined : what;
const oneOf = (...words: string[]): Check => matching(new RegExp(`^(${words.join("|")})$`), words.join(" or "));
const someOf =
  (...words: string[]): Check =>
  (value) =>
    listOf(value).every((word) => words.includes(word)) ? undefined : `a list of ${words.join(", ")}`;
const count = matching(/^\+?\d{1,9}$/, "a whole number from 0 up");
const flag = matching(/^([01tf]|true|false)$/i, "true or false");
const duration: Check = (value) => (tryParseDuration(value) === undefined ? "a duration, such as 90s" : undefined);
const address = matching(/^[^:]+:[^:]+(:[^:]*)?:[^:]+$/, "apiVersion:Kind[:namespace]:name");

async function pattern(value: string): Promise<string | undefined> {
  const { RE2JS } = await import("re2js");
  try {
    RE2JS.compile(value);
    return undefined;
  } catch {
    return "a regular expression as Go writes them";
  }
}

function dependency(value: string): string | undefined {
  const pairs = propertiesOf(value);
  const isState = ([key]: string[]): boolean => key === "state";
  const isSound = (pair: string[]): boolean =>
    /^(state=(ready|present)|(name|kind|version)=[^=]+|(namespace|group)=[^=]*)$/.test(pair.join("="));
  if (pairs.every(isSound) && pairs.some(isState) && !pairs.every(isState)) return undefined;
  return "state=ready or state=present, and one or more of name=, namespace=, kind=, group= and version=";
}

/** By name, where `*` stands for an id or a container. */
const CHECKS: Readonly<Record<string, Check>> = {
  "werf.io/weight": matching(/^[-+]?\d{1,9}$/, "a whole number"),
  "werf.io/deploy-dependency-*": dependency,
  "*.dependency.werf.io": address,
  "*.external-dependency.werf.io": address,
  "*.external-dependency.werf.io/resource": matching(/^[^/]+\/[^/]+$/, "kind[.version.group]/name"),
  "*.external-dependency.werf.io/namespace": matching(/^[a-z\d-]+$/, "a namespace's name"),
  "werf.io/delete-policy": someOf("before-creation", "before-creation-if-immutable", "succeeded", "failed"),
  "werf.io/resource-policy": someOf("keep", "skip-delete", "skip-create", "skip-update", "skip-recreate"),
  "werf.io/track-termination-mode": oneOf("WaitUntilResourceReady", "NonBlocking"),
  "werf.io/fail-mode": oneOf("FailWholeDeployProcessImmediately", "IgnoreAndContinueDeployProcess"),
  "werf.io/failures-allowed-per-replica": count,
  "werf.io/no-activity-timeout": duration,
  "werf.io/ignore-readiness-probe-fails-for-*": duration,
  "werf.io/skip-logs": flag,
  "werf.io/skip-logs-for-containers": anything,
  "werf.io/show-logs-only-for-containers": anything,
  "werf.io/show-logs-only-for-number-of-replicas": count,
  "werf.io/log-regex": pattern,
  "werf.io/log-regex-skip": pattern,
  "werf.io/log-regex-for-*": pattern,
  "werf.io/log-regex-skip-for-*": pattern,
  "werf.io/show-service-messages": flag,
  // The preview hides the whole object for a value that it cannot read.
  "werf.io/sensitive": anything,
  "werf.io/sensitive-paths": anything,
  // werf writes these two, and nothing reads them.
  "werf.io/version": anything,
  "werf.io/release-channel": anything,
};

/** What to do in place of each annotation that has no effect here. */
const UNSUPPORTED: Readonly<Record<string, string>> = {
  "werf.io/deploy-on": "use helm.sh/hook, or .Release.IsInstall in the template",
  "werf.io/ownership": "use werf.io/resource-policy: keep, and forceAdoption on the release",
  "werf.io/delete-propagation": "set deletePropagation on the release",
  "werf.io/delete-dependency-*": "put the two objects in two releases, one of which needs the other",
  "werf.io/replicas-on-creation": "set replicas in the chart; an autoscaler's number is kept from then on",
  "werf.io/show-logs-until": "take it out",
};

function entryFor<Entry>(table: Readonly<Record<string, Entry>>, key: string): Entry | undefined {
  const found = Object.keys(table).find((name) => {
    const [start = "", end] = name.split("*");
    return end === undefined ? name === key : key.startsWith(start) && key.endsWith(end) && key.length >= name.length;
  });
  return found === undefined ? undefined : table[found];
}

type Fault = readonly [text: string, remedy?: string];

export async function faultOf(key: string, value: string, role: ManifestObject["role"]): Promise<Fault | undefined> {
  if (key === "werf.io/ownership" && value === (role === "object" ? "release" : "anyone")) return undefined;
  const [check, remedy] = [entryFor(CHECKS, key), entryFor(UNSUPPORTED, key)];
  if (remedy) return [`${key} is not supported`, remedy];
  if (!check) {
    const meant = key.endsWith(".werf.io/name") ? key.replace(/name$/, "namespace") : nearest(key, Object.keys(CHECKS));
    return [`${key} is no annotation of nelm's`, meant && `did you mean "${meant}"?`];
  }
  const expected = await check(value);
  return expected === undefined ? undefined : [`${key} must be ${expected}`];
}

/** What is sound alone, but cannot be done for this object. */
export function misfitsOf({ body, role }: ManifestObject, holdsData: boolean): Fault[] {
  const nelm = new NelmAnnotations(body, {});
  const having = (name: string, words: RegExp): string[] =>
    nelm.list(name).flatMap((word) => (words.test(word) ? `werf.io/${name}: ${word}` : []));
  const misfits = (found: readonly string[], where: string): Fault[] =>
    found.map((each) => [`${each} is not supported ${where}`]);
  if (role === "crd") {
    const asked = [...having("delete-policy", /./), ...having("resource-policy", /^skip-(create|update)$/)];
    const awaiting = Object.keys(body.metadata.annotations ?? {}).filter((key) =>
      key.includes("external-dependency.werf.io"),
    );
    return misfits([...asked, ...awaiting], "in crds/");
  }
  const atItsEnd = having("delete-policy", /^(succeeded|failed)$/);
  const ofData = misfits(holdsData ? atItsEnd : [], "on an object that holds data");
  // Helm is told that such a hook has succeeded, and would delete it while it runs.
  const byHelm = listOf(body.metadata.annotations?.["helm.sh/hook-delete-policy"]).includes("hook-succeeded");
  const ends = byHelm && role === "hook" && !nelm.text("delete-policy") ? ["hook-succeeded"] : atItsEnd;
  const unawaited = misfits(nelm.isBlocking ? [] : ends, "beside werf.io/track-termination-mode: NonBlocking");
  if (role === "hook") {
    const asked = [...having("delete-policy", /immutable/), ...having("resource-policy", /^skip-(?!delete)/)];
    return [...ofData, ...unawaited, ...misfits(asked, "on a hook")];
  }
  const guards = nelm.deletes("before-creation") ? having("resource-policy", /^(?!skip-create)/) : [];
  return [...ofData, ...unawaited, ...misfits(guards, "beside werf.io/delete-policy: before-creation")];
}
