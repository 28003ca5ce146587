import type * as z from "zod/mini";
import { type Data, type DataMap, deepMerge, mapAt, originOf, setOrigins } from "../core/data.ts";
import { Gatherer, type Origin, type Problem, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { validate } from "../core/validate.ts";
import type { DeclaredUnit } from "../graph/edges.ts";
import { normalizeIdentity } from "../graph/identity.ts";
import { checkIdentities, type DeclaredRelease } from "../releases/build/declare.ts";
import { planRepository, type Repositories } from "../releases/build/repositories.ts";
import { releaseSchema, repositoryFieldsSchema } from "../releases/build/schema.ts";
import { loadStack } from "./load.ts";
import { manifestSchema, stackSchema, type taskSchema } from "./schema.ts";
import { locator, type Stack } from "./stack.ts";

export interface DeclaredTask extends DeclaredUnit {
  readonly kind: "task";
  readonly settings: z.output<typeof taskSchema>;
}

/** All of a stack but its services, checked, with its defaults applied. */
export interface Declarations {
  readonly project?: string;
  readonly releases: readonly DeclaredRelease[];
  /** The identities of the releases that are off, and of those among them that a helmfile wants uninstalled. */
  readonly disabled: readonly string[];
  readonly uninstalled: readonly string[];
  readonly tasks: readonly DeclaredTask[];
}

function without(data: DataMap, key: Data): DataMap {
  const rest = new Map([...data].filter(([each]) => each !== key));
  setOrigins(rest, (each) => originOf(data, each));
  return rest;
}

function releaseDefaults({ data, target }: Stack): DataMap {
  if (target.kind !== "manifest") return mapAt(data, "defaults");
  const types: DataMap = new Map([
    ["chart", mapAt(data, "Chart")],
    ["namespace", mapAt(data, "Namespace")],
  ]);
  return deepMerge(types, mapAt(data, "Release"));
}

/** `namespace: production` is the likeliest slip of all, and the schema could only say "must be a map". */
function namespaceNames(stack: Stack): Problem[] {
  const locate = locator(stack.data, stack.at);
  const bodies = [...mapAt(stack.data, "releases")].map(([key, body]) => [["releases", String(key)], body] as const);
  const defaults = ["defaults", "Release"].map((key) => [[key], stack.data.get(key)] as const);
  return [...bodies, ...defaults].flatMap(([path, body]) => {
    const name = body instanceof Map ? body.get("namespace") : undefined;
    if (typeof name !== "string") return [];
    const release = path[1]?.split("@")[0] ?? "api";
    return {
      at: locate([...path, "namespace"]),
      message: "`namespace` holds the namespace's settings, not its name",
      hint: `the name belongs in the release's key: "${release}@${name}"`,
    };
  });
}

function check(stack: Stack): Pick<z.output<typeof stackSchema>, "project" | "tasks" | "manifest" | "helmfile"> {
  const { data, target, at } = stack;
  const gatherer = new Gatherer();
  const checked = gatherer.attempt(() =>
    target.kind === "manifest"
      ? validate(manifestSchema, data, at)
      : validate(stackSchema, without(data, "services"), at),
  );
  const slips = namespaceNames(stack);
  const keys = [...mapAt(data, "releases").keys()].map(String);
  const samePlace = (a?: Origin, b?: Origin): boolean => a?.line === b?.line && a?.column === b?.column;
  const problems = [
    ...gatherer.toError().problems.filter((problem) => !slips.some((slip) => samePlace(slip.at, problem.at))),
    ...slips,
    ...checkIdentities(keys, (key) => locator(data, at)(["releases", key])),
  ];
  if (checked && problems.length === 0) return checked;
  throw new SpecwaveError(problems.sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0)));
}

function declareRepositories({ data, target, at }: Stack): Repositories {
  const gatherer = new Gatherer();
  const entries = [...mapAt(data, "repositories")].flatMap(([key, body]) => {
    const alias = String(key);
    const place = locator(data, at)(["repositories", alias]);
    const merged = deepMerge(mapAt(data, "Repository"), body instanceof Map ? body : new Map([["url", body]]));
    const settings = validate(repositoryFieldsSchema, merged, place);
    const repository = gatherer.attempt(() => planRepository(alias, settings, { root: target.root, at: place }));
    return repository ? [[alias, repository] as const] : [];
  });
  gatherer.throwIfAny();
  return Object.fromEntries(entries);
}

function declareReleases(stack: Stack): DeclaredRelease[] {
  const repositories = declareRepositories(stack);
  const defaults = releaseDefaults(stack);
  const bodies = mapAt(stack.data, "releases");
  return [...bodies.keys()].map(String).map((key) => {
    const at = locator(stack.data, stack.at)(["releases", key]);
    const merged = deepMerge(defaults, mapAt(bodies, key));
    const settings = validate(releaseSchema, merged, at);
    const { labels, needs } = settings;
    const locate = locator(merged, at);
    const ownSets = mapAt(mapAt(bodies, key), "sets");
    return {
      kind: "release",
      id: normalizeIdentity(key),
      labels,
      needs,
      settings,
      data: merged,
      ownSets,
      repositories,
      locate,
    };
  });
}

export async function declareStack(stack: Stack): Promise<Declarations> {
  const { project, manifest, helmfile, tasks = {} } = check(stack);
  const locate = locator(stack.data, stack.at);
  const takenIn = manifest
    ? await declareStack(await loadStack({ ...stack.target, file: manifest, kind: "manifest" }))
    : undefined;
  const own = declareReleases(stack);
  const read = helmfile && (await (await import("./formats/helmfile/project.ts")).readHelmfile(stack, helmfile));
  const releases = [
    ...(takenIn?.releases ?? []),
    ...(read?.releases ?? []),
    ...own.filter(({ settings }) => settings.enabled),
  ];
  const off = [...(takenIn?.disabled ?? []), ...(read?.disabled ?? []), ...own.map(({ id }) => id)];
  const isOff = (id: string): boolean => !releases.some((release) => release.id === id);
  const firsts = new Map(releases.toReversed().map((release) => [release.id, release]));
  const doubled = releases.filter((release) => firsts.get(release.id) !== release);
  throwIfAny(
    doubled.map(({ id, locate }) => ({
      at: locate([]),
      message: `${firsts.get(id)?.locate([]).file} has release ${id} too`,
      hint: "keep one",
    })),
  );
  return {
    project: project ?? takenIn?.project,
    releases,
    disabled: off.filter(isOff),
    uninstalled: read?.uninstalled.filter(isOff) ?? [],
    tasks: Object.entries(tasks).map(([id, settings]) => ({
      kind: "task",
      id,
      labels: settings.labels,
      needs: settings.needs,
      settings,
      locate: (path) => locate(["tasks", id, ...path]),
    })),
  };
}
