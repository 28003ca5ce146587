// Reads a helmfile project through the real helmfile: `build` for its releases and their settings, and `template`,
// with a stand-in for Helm, for which of them are on and what each chart is given.
import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import type * as z from "zod/mini";
import { type DataMap, fromPlain, mapAt } from "../../../core/data.ts";
import { Gatherer, SpecwaveError, throwIfAny } from "../../../core/errors.ts";
import { isFolder } from "../../../core/files.ts";
import type { JsonObject } from "../../../core/secret.ts";
import { validate } from "../../../core/validate.ts";
import { secretLeaves } from "../../../helm/values.ts";
import { checkIdentities, type DeclaredRelease } from "../../../releases/build/declare.ts";
import { releaseSchema } from "../../../releases/build/schema.ts";
import { toMarkedJson } from "../../../releases/build/sets.ts";
import type { helmfileSchema } from "../../schema.ts";
import { locator, type Stack } from "../../stack.ts";
import { chartFor, repositoriesOf } from "./charts.ts";
import { syncHooksFor } from "./hooks.ts";
import { patchesFor } from "./patches.ts";
import { isSwitchedOff, type Listed, listReleases, needsOf, releaseLocator, withCalls } from "./releases.ts";
import { Helmfile } from "./run.ts";
import { Secrecy } from "./secrecy.ts";
import {
  configFor,
  labelsOf,
  plannedFor,
  refuseSecretArguments,
  unsupportedIn,
  unsupportedInFetched,
  unsupportedInRemoval,
  unsupportedVariables,
} from "./settings.ts";
import { parseCalls } from "./stand-ins.ts";
import { parseStates } from "./state.ts";
import { type Found, valuesFor } from "./values.ts";

type Settings = z.output<typeof helmfileSchema>;

export interface HelmfileProject {
  readonly releases: readonly DeclaredRelease[];
  /** The identities of the releases that are off. */
  readonly disabled: readonly string[];
  /** Those of them that `helmfile sync` would uninstall. */
  readonly uninstalled: readonly string[];
}

function projectFlags(stack: Stack, settings: Settings, helmfile: Helmfile, secrecy: Secrecy): string[] {
  const { root } = stack.target;
  const { file, environment, stateValuesFiles } = settings;
  const at = locator(stack.data, stack.at);
  const missing = [file, ...stateValuesFiles].find((path) => path !== undefined && !existsSync(resolve(root, path)));
  if (missing)
    throw new SpecwaveError({
      at: at(["helmfile"]),
      message: `there is no ${missing}`,
      hint: "give its path from the project root",
    });
  const own = toMarkedJson(mapAt(mapAt(stack.data, "helmfile"), "stateValues"));
  const json = own.json as JsonObject;
  for (const leaf of secretLeaves({ json, secrets: own.secrets })) secrecy.add(String(leaf));
  secrecy.addPublic(`${environment} ${JSON.stringify(json)}`);
  const files = [
    ...stateValuesFiles.map((path) => resolve(root, path)),
    ...(Object.keys(json).length > 0 ? [helmfile.write(".yaml", JSON.stringify(json))] : []),
  ];
  return [
    ...(file ? [`--file=${resolve(root, file)}`] : []),
    `--environment=${environment}`,
    ...files.map((path) => `--state-values-file=${path}`),
  ];
}

async function read(stack: Stack, settings: Settings, helmfile: Helmfile, secrecy: Secrecy): Promise<HelmfileProject> {
  const { root } = stack.target;
  const { environment, failFast } = settings;
  const flags = projectFlags(stack, settings, helmfile, secrecy);
  const states = parseStates(await helmfile.run([...flags, "build"]));
  const repositories = repositoriesOf(states, root, (state) => releaseLocator(root, state)());
  const written = listReleases(root, states, environment);
  const mayFindNone = written.length > 0 && written.every(isSwitchedOff);
  const hooks = states.flatMap((state) => [state, ...(state.releases ?? [])]).flatMap((each) => each.hooks ?? []);
  const sumsCharts = hooks.some(({ events }) => events?.includes("cleanup"));
  const output = await helmfile
    .run([...flags, "template", "--skip-deps"], { mayFindNone, sumsCharts })
    .catch((error: unknown) => {
      // A setting that is refused below may be what has made helmfile fail.
      throwIfAny(written.filter((each) => !isSwitchedOff(each)).flatMap(unsupportedIn));
      throw error;
    });
  const atBlock = locator(stack.data, stack.at)(["helmfile"]);
  const listed = withCalls(written, parseCalls(output), atBlock);
  const on = listed.filter((each): each is Listed & Found => each.call !== undefined);
  const off = listed.filter(({ id }) => !on.some((each) => each.id === id));
  const uninstalled = off.filter(({ release }) => release.installed === false);

  const gatherer = new Gatherer();
  gatherer.add(unsupportedVariables(on, atBlock));
  gatherer.add(on.flatMap(unsupportedIn));
  gatherer.add(on.filter(({ state }) => helmfile.hasFetched(state.path)).flatMap(unsupportedInFetched));
  gatherer.add(uninstalled.flatMap(unsupportedInRemoval));
  gatherer.add(
    checkIdentities(
      on.map(({ id }) => id),
      (id) => on.find((each) => each.id === id)?.at ?? stack.at,
    ),
  );
  const releases: DeclaredRelease[] = [];
  for (const found of on) {
    await gatherer.attemptAsync(async () => {
      const { id, at, release } = found;
      refuseSecretArguments(found, secrecy);
      const source = await chartFor(found, {
        root,
        states,
        repositories: repositories.get(found.state) ?? {},
        helmfile,
      });
      const data = fromPlain({ ...configFor(found, root), chart: source.chart, failFast }) as DataMap;
      const syncHooks = await syncHooksFor(found, { helmfile, secrecy, root, environment });
      releases.push({
        kind: "release",
        id,
        labels: labelsOf(release),
        needs: needsOf(found, listed, on),
        settings: validate(releaseSchema, data, at),
        data,
        ownSets: new Map(),
        repositories: source.repositories,
        fetchedFrom: source.fetchedFrom,
        locate: () => at,
        finish: (built) => ({
          ...built,
          ...plannedFor(found),
          ...valuesFor(found, secrecy),
          patches: patchesFor(found, secrecy),
          ...(syncHooks.length > 0 && { syncHooks }),
        }),
      });
    });
  }
  gatherer.throwIfAny();
  return {
    releases,
    disabled: off.map(({ id }) => id),
    uninstalled: uninstalled.map(({ id }) => id),
  };
}

export async function readHelmfile(stack: Stack, settings: Settings): Promise<HelmfileProject> {
  const { root } = stack.target;
  const entry = resolve(root, settings.file ?? ".");
  const isOutside = relative(root, entry).startsWith("..") && existsSync(entry);
  const secrecy = new Secrecy(isOutside ? [root, isFolder(entry) ? entry : dirname(entry)] : [root]);
  const helmfile = new Helmfile(root, locator(stack.data, stack.at)(["helmfile"]), secrecy);
  try {
    return await read(stack, settings, helmfile, secrecy);
  } finally {
    helmfile.close();
  }
}
