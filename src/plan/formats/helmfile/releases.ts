// The releases that a helmfile lists: where each is written, whether it is on, and what it follows.
import { existsSync } from "node:fs";
import { type Origin, SpecwaveError, throwIfAny } from "../../../core/errors.ts";
import { displayPath, readText } from "../../../core/files.ts";
import { literally } from "../../../core/regexp.ts";
import { normalizeIdentity } from "../../../graph/identity.ts";
import type { NeedsConfig } from "../../../graph/schema.ts";
import { valueAt } from "../../../kube/manifest.ts";
import { type HelmCall, valuesOf } from "./stand-ins.ts";
import type { StateFile, StateRelease } from "./state.ts";
import type { Found } from "./values.ts";

export interface Listed extends Omit<Found, "call"> {
  readonly id: string;
  readonly call?: HelmCall;
}

const identityOf = (name: string, namespace = "", context = ""): string =>
  normalizeIdentity(`${name}@${namespace}@${context}`);

/** Reading the file also has a saved plan notice an edit to it. */
export function releaseLocator(root: string, state: StateFile): (release?: StateRelease) => Origin {
  const file = displayPath(root, state.path);
  const lines = existsSync(state.path) ? readText(state.path).split("\n") : [];
  return (release) => {
    const named = release && new RegExp(String.raw`(^|[\s{,])name: *["']?${literally(release.name)}["']?\s*([,}#]|$)`);
    const found = lines.flatMap((line, index) => (named?.test(line) ? index + 1 : []));
    return { file, line: found.length === 1 ? found[0] : undefined };
  };
}

export function listReleases(root: string, states: readonly StateFile[], environment: string): Listed[] {
  return states.flatMap((state) => {
    const locate = releaseLocator(root, state);
    return (state.releases ?? []).map((release) => {
      const context =
        release.kubeContext ||
        state.environments?.[environment]?.kubeContext ||
        String(state.helmDefaults?.kubeContext ?? "");
      return { state, release, at: locate(release), id: identityOf(release.name, release.namespace, context) };
    });
  });
}

export function isSwitchedOff({ state, release: { installed, condition } }: Listed): boolean {
  if (installed === false) return true;
  return Boolean(condition) && valueAt(state.renderedvalues, ...String(condition).split(".")) !== true;
}

/** A release is on if helmfile had Helm render it, which settles its `condition` and its `installed`. */
export function withCalls(listed: readonly Listed[], calls: readonly HelmCall[], at: Origin): Listed[] {
  const paired = new Map<Listed, HelmCall>();
  for (const call of calls) {
    const [namespace, context] = ["--namespace", "--kube-context"].map((flag) => valuesOf(call, flag)[0]?.value);
    const id = identityOf(call.name, namespace, context);
    const same = listed.filter((each) => each.id === id && each.release.installed !== false);
    // A file that is included twice, with other values, lists its releases twice.
    const candidates = same.every(isSwitchedOff) ? same : same.filter((each) => !isSwitchedOff(each));
    const [only] = candidates;
    if (!only || candidates.length > 1) {
      const message = only
        ? `the helmfile defines release ${id} more than once`
        : `helmfile renders release ${id}, but does not list it`;
      throw new SpecwaveError({
        at: candidates[1]?.at ?? at,
        message,
        hint: only && "keep one, or choose between them with `installed` or a template",
      });
    }
    paired.set(only, call);
  }
  // To take one of these for off would have it removed.
  const missed = listed.filter((each) => !paired.has(each) && !isSwitchedOff(each));
  throwIfAny(
    missed.map(({ id, at: place }) => ({
      at: place,
      message: `helmfile lists release ${id}, but did not render it`,
      hint: "see whether `helmfile template` renders it",
    })),
  );
  return listed.map((each) => ({ ...each, call: paired.get(each) }));
}

/** helmfile looks for a need in the release's own file, where a selector may have left it out. */
function namedBy({ state, release }: Listed, all: readonly Listed[]): Listed[] {
  const upToItsFile = all.slice(0, all.findLastIndex((each) => each.state === state) + 1);
  return (release.needs ?? []).flatMap((need) => {
    const [name = "", namespace = "", ...context] = need.split("/").reverse();
    const written = identityOf(name, namespace, context.toReversed().join("/"));
    const meant = upToItsFile.filter(({ id, release: other }) =>
      [id, identityOf(other.name, other.namespace, other.kubeContext)].includes(written),
    );
    const own = meant.filter((each) => each.state === state);
    return own.length > 0 ? own : meant;
  });
}

/** A release also follows those of the file before its own, and what a need that is off would have followed. */
export function needsOf(listed: Listed, all: readonly Listed[], on: readonly Listed[]): NeedsConfig {
  const first = on.findIndex(({ state }) => state === listed.state);
  const before = on[first - 1]?.state;
  const earlier = on.filter(({ state }) => state === before);
  const named = namedBy(listed, all);
  const reached = new Set(named);
  for (const each of reached) for (const next of each.call ? [] : namedBy(each, all)) reached.add(next);
  const entries = (needs: readonly Listed[], options: { optional?: true }) =>
    needs.filter(({ call, id }) => call && id !== listed.id).map(({ id }) => [id, options]);
  return {
    releases: Object.fromEntries([...entries([...earlier, ...reached], { optional: true }), ...entries(named, {})]),
  };
}
