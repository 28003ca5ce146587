// A helmfile release's settings, in the words of a stack. What has no counterpart is refused by name.
import { relative, resolve } from "node:path";
import { type Origin, type Problem, SpecwaveError } from "../../../core/errors.ts";
import type { ReleaseConfig } from "../../../model/config.ts";
import type { Labels } from "../../../model/unit.ts";
import type { BuiltRelease } from "../../../releases/build/declare.ts";
import { AROUND_A_CHANGE, unsupportedEvents } from "./hooks.ts";
import type { Secrecy } from "./secrecy.ts";
import { valuesOf } from "./stand-ins.ts";
import { type StateRelease, settingOf } from "./state.ts";
import type { Found } from "./values.ts";

const namesIn = (text: string): string[] => text.trim().split(/\s+/);

const HONOURED = namesIn(`chart chartPath directory version verify keyring devel insecureSkipTLSVerify plainHttp
  forceGoGetter name namespace kubeContext labels syncReleaseLabels needs hooks installed condition values secrets set
  setString env valuesPathPrefix missingFileHandler missingFileHandlerConfig jsonPatches strategicMergePatches
  postRenderer postRendererArgs wait waitForJobs timeout atomic rollbackOnFailure cleanupOnFail historyMax createNamespace
  skipCRDs takeOwnership cascade skipSchemaValidation trackTimeout`);
/** helmfile has resolved these into others. */
const RESOLVED = namesIn("inherit valuesTemplate setTemplate verifyTemplate waitTemplate installedTemplate");
/** These steer only helmfile's other commands or its own way of working, or ask for what specwave always does. */
const WITHOUT_EFFECT = namesIn(`description unitTests diffArgs suppressDiff suppressOutputLineRegex disableValidation
  disableValidationOnInstall disableOpenAPIValidation disableAutoDetectedKubeVersionForDiff apiVersions kubeVersion
  skipDeps skipRefresh waitRetries forceConflicts deleteWait deleteTimeout trackMode trackLogs kubedogQPS kubedogBurst
  trackFailOnError`);
const KNOWN = new Set([...HONOURED, ...RESOLVED, ...WITHOUT_EFFECT]);

/** Helm's own limit on a wait, which helmfile leaves in place. */
const HELM_TIMEOUT_SECONDS = 300;

/** Flags for Helm that change only what it prints, or that specwave passes anyway. */
const HARMLESS_FLAG = /^--(hide-notes|debug|force-conflicts|reset-values)$/;

const isSet = (value: unknown): boolean =>
  Array.isArray(value) ? value.some((item) => !HARMLESS_FLAG.test(String(item))) : Boolean(value);

const refusal = ({ release, at }: Pick<Found, "release" | "at">, what: string): Problem => ({
  at,
  message: `release ${release.name}: ${what} is not supported`,
  hint: "take it out, or leave this release to helmfile",
});

export function unsupportedIn({ state, release, at }: Omit<Found, "call">): Problem[] {
  const fields = Object.keys({ ...state.helmDefaults, ...release }).filter(
    (field) => !KNOWN.has(field) && isSet(settingOf(state, release, field)),
  );
  const asked = [
    ...fields.map((field) => (field in release ? field : `helmDefaults.${field}`)),
    ...(/^[^/]+$/.test(String(settingOf(state, release, "postRenderer") ?? ""))
      ? ["a postRenderer that names a Helm plugin"]
      : []),
    ...unsupportedEvents(release.hooks).map((event) => `a hook on ${event}`),
  ];
  return asked.map((what) => refusal({ release, at }, what));
}

/** helmfile's Helm obeys these variables and ours does not, so the release would go to another place than before. */
export function unsupportedVariables(on: readonly Found[], at: Origin): Problem[] {
  const lacks = (flag: string): boolean => on.some(({ call }) => valuesOf(call, flag).length === 0);
  const remedies = {
    HELM_NAMESPACE: lacks("--namespace") && "set HELMFILE_NAMESPACE, or give each release a namespace",
    HELM_KUBECONTEXT: lacks("--kube-context") && "give --kube-context",
    HELM_KUBEAPISERVER: "give --kube-api-server",
    HELM_DRIVER:
      !/^secrets?$/.test(process.env.HELM_DRIVER ?? "") && "declare the releases in the stack, with driverURL",
  };
  return Object.entries(remedies)
    .filter(([name, remedy]) => remedy && process.env[name])
    .map(([name, remedy]) => ({
      at,
      message: `the variable ${name} is not supported for a helmfile's releases`,
      hint: `unset it, and ${remedy}`,
    }));
}

/** These run in their file's folder, and that of a fetched file is gone by then. */
export function unsupportedInFetched({ state, release, at }: Found): Problem[] {
  const events = AROUND_A_CHANGE.filter((event) => release.hooks?.some(({ events }) => events?.includes(event)));
  const asked = [
    ...events.map((event) => `a hook on ${event}`),
    ...(settingOf(state, release, "postRenderer") ? ["a postRenderer"] : []),
  ];
  return asked.map((what) => ({
    ...refusal({ release, at }, `${what} in a remote helmfile`),
    hint: "bring that file into the project, as a copy or a git submodule",
  }));
}

/** Of a release that is to be uninstalled, only the hooks around that matter. One may be what saves its data. */
export function unsupportedInRemoval(found: Pick<Found, "release" | "at">): Problem[] {
  const events = unsupportedEvents(found.release.hooks).filter((event) => event.endsWith("uninstall"));
  return events.map((event) => refusal(found, `a hook on ${event}`));
}

/** The arguments would be in the plan, in messages and in the list of processes. */
export function refuseSecretArguments({ state, release, at }: Found, secrecy: Secrecy): void {
  const words = (settingOf(state, release, "postRendererArgs") ?? []) as string[];
  if (!words.some((word) => secrecy.isSecret(String(word)))) return;
  throw new SpecwaveError({
    at,
    message: `release ${release.name}: postRendererArgs that may be made from a secret are not supported`,
    hint: "have the program read the secret from a variable or a file",
  });
}

/** helmfile's `chart` label is the end of the chart's address, where a query may hold a private key or a token. */
export function labelsOf({ labels = {} }: StateRelease): Labels {
  return labels.chart ? { ...labels, chart: labels.chart.replace(/\?.*/s, "") } : labels;
}

function postRendererOf({ state, release }: Found, root: string): string[] | undefined {
  const [command, args] = ["postRenderer", "postRendererArgs"].map((field) => settingOf(state, release, field));
  if (!command) return undefined;
  return [`./${relative(root, resolve(state.folder, String(command)))}`, ...((args ?? []) as string[])];
}

export function configFor(found: Found, root: string): ReleaseConfig {
  const setting = (field: string): unknown => settingOf(found.state, found.release, field);
  const isAtomic = Boolean(setting("atomic") || setting("rollbackOnFailure"));
  const isTracked = setting("trackMode") === "kubedog";
  const cascade = String(setting("cascade") || "background");
  return {
    wait: Boolean(setting("wait") || isAtomic || isTracked),
    waitForJobs: Boolean(setting("waitForJobs") || isTracked),
    timeout: `${Number((isTracked && setting("trackTimeout")) || setting("timeout") || HELM_TIMEOUT_SECONDS)}s`,
    autoRollback: isAtomic,
    namespace: { create: setting("createNamespace") !== false },
    installCRDs: !setting("skipCRDs"),
    forceAdoption: Boolean(setting("takeOwnership")),
    deletePropagation: `${cascade.charAt(0).toUpperCase()}${cascade.slice(1)}` as ReleaseConfig["deletePropagation"],
    postRenderer: postRendererOf(found, root),
    // Plain Helm leaves alone what was added by hand, and knows nothing of nelm.
    removeManualChanges: false,
    werfAnnotations: false,
  };
}

/** What no stack can write. */
export function plannedFor({ state, release }: Found): Partial<BuiltRelease> {
  const setting = (field: string): unknown => settingOf(state, release, field);
  return {
    labels: labelsOf(release),
    historyLimit: Number(setting("historyMax") ?? 10),
    ...(!setting("syncReleaseLabels") && { localLabels: true }),
    ...(Boolean(setting("cleanupOnFail")) && { cleanupOnFail: true }),
    ...(Boolean(setting("skipSchemaValidation")) && { skipSchemaValidation: true }),
  };
}
