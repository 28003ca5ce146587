// Where a helmfile's charts come from, in the words of a stack.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { fromPlain } from "../../../core/data.ts";
import { type Origin, SpecwaveError } from "../../../core/errors.ts";
import { isFolder } from "../../../core/files.ts";
import { validate } from "../../../core/validate.ts";
import { describeUrl } from "../../../gotemplate/datasources/address.ts";
import { vendorChart } from "../../../helm/charts/vendor.ts";
import type { PlannedRepository } from "../../../model/release.ts";
import { planRepository, type Repositories } from "../../../releases/build/repositories.ts";
import { repositoryFieldsSchema } from "../../../releases/build/schema.ts";
import type { Helmfile } from "./run.ts";
import { sumOfFolder, valuesOf } from "./stand-ins.ts";
import { type StateFile, type StateRepository, settingOf } from "./state.ts";
import type { Found } from "./values.ts";

const isSupported = ({ url = "", oci, managed, registryConfig }: StateRepository): boolean =>
  !managed && !registryConfig && (oci === true || /^https?:\/\//.test(url));

function planned(repository: StateRepository, state: StateFile, root: string, at: Origin): PlannedRepository {
  const { name, url = "", oci, plainHttp, verify, skipTLSVerify, passCredentials } = repository;
  const path = (field: string): string | undefined =>
    repository[field] ? resolve(state.folder, String(repository[field])) : undefined;
  // helmfile takes a login that the file does not give from variables that are named after the repository.
  const login = (field: string): unknown =>
    repository[field] || process.env[`${name.replaceAll("-", "_")}_${field}`.toUpperCase()] || undefined;
  const settings = {
    url: oci ? `${plainHttp ? "oci+http" : "oci"}://${url.replace(/^oci:\/\//, "")}` : url,
    username: login("username"),
    password: login("password"),
    caFile: path("caFile"),
    certFile: path("certFile"),
    keyFile: path("keyFile"),
    insecureSkipTLSVerify: skipTLSVerify,
    passCredentials,
    provenanceStrategy: verify ? "always" : undefined,
    provenanceKeyring: path("keyring"),
  };
  return planRepository(name, validate(repositoryFieldsSchema, fromPlain(settings), at), { root, at });
}

/** Helm keeps one list of repositories, to which each file adds in its turn. So a later file's count last of all. */
function listedFor(state: StateFile, states: readonly StateFile[]): StateFile[] {
  const next = states.indexOf(state) + 1;
  return [...states.slice(next), ...states.slice(0, next)];
}

/** The repositories that each file's releases can use. */
export function repositoriesOf(
  states: readonly StateFile[],
  root: string,
  locate: (state: StateFile) => Origin,
): Map<StateFile, Repositories> {
  const entriesOf = (state: StateFile) =>
    (state.repositories ?? [])
      .filter(isSupported)
      .map((each) => [each.name, planned(each, state, root, locate(state))] as const);
  const own = new Map(states.map((state) => [state, entriesOf(state)]));
  return new Map(
    states.map((state) => [state, Object.fromEntries(listedFor(state, states).flatMap((each) => own.get(each) ?? []))]),
  );
}

export interface ChartReading {
  readonly root: string;
  readonly states: readonly StateFile[];
  readonly repositories: Repositories;
  readonly helmfile: Helmfile;
}

async function localChart(
  { release, call, at }: Found,
  path: string,
  { root, helmfile }: ChartReading,
): Promise<string> {
  const label = describeUrl(release.chart.replace(/^\w+::/, ""));
  if (isFolder(path) && !existsSync(join(path, "Chart.yaml"))) {
    throw new SpecwaveError({
      at,
      message: `release ${release.name}: ${label} is a folder of plain manifests or a Kustomization, which is not supported`,
      hint: "give it a Chart.yaml, and put the manifests in its templates/",
    });
  }
  if (call.chartSum && call.chartSum !== (await sumOfFolder(path))) {
    throw new SpecwaveError({
      at,
      message: `release ${release.name}: a cleanup hook that changes or deletes the chart ${label} is not supported`,
      hint: "take that hook out: the chart is read after helmfile has ended",
    });
  }
  return `./${helmfile.hasFetched(path) ? await vendorChart(root, { checkout: helmfile.cacheFolder, path, label, at }) : relative(root, path)}`;
}

/** The address without its login and its query, but with the ref. */
function publicAddress(chart: string): string {
  const ref = /[?&]ref=([^&]+)/.exec(chart)?.[1];
  return chart.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, () => (ref ? `?ref=${ref}` : ""));
}

/** A release's `chart`, and the repositories with what the release itself says about fetching it. */
export async function chartFor(
  found: Found,
  reading: ChartReading,
): Promise<{ chart: { name: string; version?: string }; repositories: Repositories; fetchedFrom?: string }> {
  const { state, release, call, at } = found;
  const { repositories, states } = reading;
  const refuse = (what: string): never => {
    throw new SpecwaveError({
      at,
      message: `release ${release.name}: ${what} is not supported`,
      hint: "use a chart repository, a registry, a path or git::",
    });
  };
  const setting = (field: string): unknown => settingOf(state, release, field);
  const isOci = release.chart.startsWith("oci://");
  if (!isOci && /::|:\/\//.test(release.chart)) {
    const fetched = [release.chartPath, call.chart].find((path) => path && reading.helmfile.hasFetched(path));
    return {
      chart: { name: await localChart(found, fetched ?? refuse("a chart at this kind of address"), reading) },
      repositories,
      fetchedFrom: publicAddress(release.chart),
    };
  }
  const path = resolve(state.folder, release.chart);
  const alias = isOci ? "" : (release.chart.split("/")[0] ?? "");
  const declared = listedFor(state, states)
    .flatMap((each) => each.repositories ?? [])
    .findLast(({ name }) => name === alias);
  if (
    !isOci &&
    (isFolder(path) || (!declared && (call.chartSum || existsSync(path) || /^[./]|^[^/]*$/.test(release.chart))))
  )
    return { chart: { name: await localChart(found, path, reading) }, repositories };
  if (declared && !isSupported(declared))
    refuse(
      `the repository ${alias}, with ${declared.managed ? "managed" : declared.registryConfig ? "registryConfig" : `${declared.url?.split(":")[0]}://`},`,
    );

  // The version that Helm is given is the one of helmfile.lock, if there is one.
  const version =
    valuesOf(call, "--version")[0]?.value ?? release.version ?? (setting("devel") ? ">=0.0.0-0" : undefined);
  const own = {
    ...(setting("verify") === true && { provenanceStrategy: "always" as const }),
    ...(Boolean(setting("keyring")) && {
      provenanceKeyring: relative(reading.root, resolve(state.folder, String(setting("keyring")))),
    }),
    ...(setting("insecureSkipTLSVerify") === true && { insecureSkipTLSVerify: true }),
  };
  const plain = (url: string): string => (setting("plainHttp") ? url.replace(/^oci:/, "oci+http:") : url);
  const host = release.chart.split("/")[2];
  // helmfile logs in to a registry's host, whatever path its entry has.
  const base = isOci
    ? {
        ...Object.values(repositories).find(({ url }) => url.startsWith("oci") && url.split("/")[2] === host),
        url: release.chart,
      }
    : repositories[alias];
  const scheme = Object.values(repositories).some(({ url }) => url.startsWith(`oci+http://${host}`))
    ? "oci+http:"
    : "oci:";
  const used = base && {
    [alias || "(its own)"]: { ...base, ...own, url: plain(isOci ? base.url.replace("oci:", scheme) : base.url) },
  };
  return { chart: { name: release.chart, version }, repositories: { ...repositories, ...used } };
}
