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

function isSwitchedOff({ state, release: { installed, condition } }: Listed): boolean {
  if (installed === false) return true;
  return Boolean(condition) && valueAt(state.renderedvalues, ...String(condition).split(".")) !== true;
}

/** A release is on if helmfile had Helm render it, which settles its `condition` and its `installed`. */
export function withCalls(listed: readonly Listed[], calls: readonly HelmCall[], at: Origin): Listed[] {
  const paired = new Map<Listed, HelmCall>();
  for (const call of calls) {
    const [namespace, context] = ["--namespace", "--kube-context"].map((flag) => valuesOf(call, flag)[0]?.value);
    const id = identityOf(call.name, namespace, context);
    const candidates = listed.filter((each) => each.id === id && each.release.installed !== false);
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

/** helmfile deploys one file after another, so a release also follows those of the file before its own. */
export function needsOf({ state, release, id }: Listed, all: readonly Listed[], on: readonly Listed[]): NeedsConfig {
  const before = on
    .slice(
      0,
      on.findIndex((each) => each.state === state),
    )
    .at(-1)?.state;
  const earlier = on.filter((each) => each.state === before).map((each) => [each.id, { optional: true }]);
  const named = (release.needs ?? []).flatMap((need) => {
    const [name = "", namespace = "", ...context] = need.split("/").reverse();
    const isMeant = ({ release: other }: Listed): boolean =>
      other.name === name &&
      (other.namespace ?? "") === namespace &&
      (other.kubeContext ?? "") === context.toReversed().join("/");
    const meant = all.filter(isMeant);
    if (meant.length === 0) return [[identityOf(name, namespace, context.toReversed().join("/")), {}]];
    return meant.filter((each) => each.call && each.id !== id).map((each) => [each.id, {}]);
  });
  return { releases: Object.fromEntries([...earlier, ...named]) };
}
