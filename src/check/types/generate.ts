// Gathers the charts, groups and variables of a project, for `specwave.gen.ts`.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../ansible/config.ts";
import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { loadInventory } from "../../ansible/inventory/load.ts";
import { openKeyring } from "../../ansible/vault/keyring.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath, isFolder, readText } from "../../core/files.ts";
import { endRun } from "../../core/scratch.ts";
import { type Chart, loadChart } from "../../helm/charts/load.ts";
import type { ChartConfig } from "../../model/config.ts";
import type { OpenStack } from "../../plan/build.ts";
import { ReleaseBuilder } from "../../plan/releases.ts";
import { listTargets } from "../../plan/target.ts";
import type { DeclaredRelease } from "../../releases/build/declare.ts";
import type { Repositories } from "../../releases/build/repositories.ts";
import { type OfflineOptions, offlineOpener } from "../offline.ts";
import { chartShape } from "./chart-shape.ts";
import { camelCase, FIRST_LINE, generatedText, type Remembered, SOURCES_LABEL } from "./write.ts";

export interface TypesRequest extends OfflineOptions {
  readonly root: string;
  /** The file to write, absolute. */
  readonly out: string;
  readonly charts: readonly ChartConfig[];
  readonly repositories: Readonly<Record<string, string>>;
  readonly inventories: readonly string[];
}

interface Wanted {
  readonly config: ChartConfig & { readonly isNamed?: boolean };
  readonly repositories: Repositories;
  readonly at: Origin;
}

function readRemembered(root: string, out: string): Remembered {
  if (!existsSync(out)) return { charts: {}, repositories: {}, inventories: [] };
  const file = displayPath(root, out);
  const [first, second = ""] = readText(out, { label: file }).split(/\r?\n/, 2);
  try {
    if (first === FIRST_LINE) return JSON.parse(second.slice(SOURCES_LABEL.length));
  } catch {
    // It is refused below.
  }
  const message = "`specwave types` did not write this file, or its first two lines were edited";
  throw new SpecwaveError({ at: { file, line: 1 }, message, hint: "remove it, or name another file with --out" });
}

/** Stands in for the file while the stacks load, since they import it and it may be missing or stale. */
function standIn(root: string, charts: Remembered["charts"]): string {
  const folders = isFolder(join(root, "charts")) ? readdirSync(join(root, "charts")) : [];
  const known = [
    ...folders.map((name) => [camelCase(name), { name: `./charts/${name}` }] as const),
    ...Object.entries(charts).map(([key, { isNamed, ...config }]) => [key, config] as const),
  ];
  return `const by = (read) => new Proxy({}, { get: (_, key) => read(String(key)) });
const known = new Map(${JSON.stringify(known)});
export const charts = by((key) => {
  if (known.has(key)) return known.get(key);
  throw new Error(\`no chart is called \${key}; name it with --chart\`);
});
export const groups = by((name) => name);
export const vars = by((name) => \`{{ \${name} }}\`);`;
}

const identityOf = ({ name = "", version }: ChartConfig): string =>
  `${name.replace(/^\.\/|\/$/g, "")} ${version ?? ""}`;

function usedBy({ declared }: OpenStack): Wanted[] {
  const releases = declared.filter((unit): unit is DeclaredRelease => unit.kind === "release");
  return releases.flatMap(({ settings: { chart }, repositories, locate }) =>
    chart?.name ? { config: { name: chart.name, version: chart.version }, repositories, at: locate(["chart"]) } : [],
  );
}

async function load(
  root: string,
  builder: ReleaseBuilder,
  { config: { name, version }, repositories, at }: Wanted,
): Promise<Chart> {
  const settings = { chart: { name, version: version?.toString() } };
  return loadChart(await builder.chartOf({ settings, repositories, locate: () => at }), { root });
}

function variablesOf(stacks: readonly OpenStack[], inventories: readonly Inventory[]): string[] {
  const catalogs = stacks.flatMap(({ services }) => services?.catalog ?? []);
  const layers = [
    ...inventories.flatMap((inventory) => inventory.hosts.flatMap((host) => inventory.layers(host))),
    ...catalogs.flatMap((catalog) => [
      catalog.varsOf(catalog.inventory.hosts[0]),
      ...catalog.defaultsFiles.map(({ data }) => data),
    ]),
  ];
  const names = [...new Set(layers)].flatMap((layer) => [...layer.keys()].map(String));
  return [...new Set(names)].filter((name) => /^[A-Za-z_]\w*$/.test(name)).sort();
}

async function gather(request: TypesRequest): Promise<string> {
  const { root, out } = request;
  const before = readRemembered(root, out);
  const repositories = { ...before.repositories, ...request.repositories };
  const inventoryPaths = [...new Set([...before.inventories, ...request.inventories])];
  const at = { file: "--chart" };

  // A key keeps its chart, as a program that uses it would otherwise deploy another one. Only `--chart` moves it.
  const moved = Object.entries(before.charts).map(([key, config]) => {
    const given = request.charts.find(({ name }) => identityOf({ name }) === identityOf({ name: config.name }));
    const isFirst = Object.values(before.charts).find(({ name }) => name === config.name) === config;
    return [key, given && isFirst ? { ...given, isNamed: true } : config] as const;
  });
  const guessed = request.charts.map((config) => [
    camelCase(config.name?.replace(/\/$/, "").split("/").at(-1) ?? ""),
    config,
  ]);
  const standIns = { [out]: standIn(root, Object.fromEntries([...guessed, ...moved])) };
  const open = await offlineOpener(root, request, { standIns });
  const stacks: OpenStack[] = [];
  for (const target of listTargets(root)) stacks.push(await open(target));

  const used = stacks.flatMap(usedBy);
  const given = Object.entries(repositories).map(([alias, url]) => [alias, { url }]);
  const known: Repositories = Object.assign(Object.fromEntries(given), ...used.map((each) => each.repositories));
  const named = [...moved.map(([, config]) => config).filter(({ isNamed }) => isNamed), ...request.charts];
  const wanted = [
    ...named.map((config) => ({ config: { ...config, isNamed: true }, repositories: known, at })),
    ...used,
  ];
  const unique = wanted.filter(
    (each) => wanted.find(({ config }) => identityOf(config) === identityOf(each.config)) === each,
  );
  const builder = new ReleaseBuilder({ target: { root } }, []);
  const loaded = await Promise.all(unique.map(async (each) => ({ ...each, chart: await load(root, builder, each) })));

  const keyBefore = ({ config }: Wanted): string | undefined =>
    moved.find(([, old]) => identityOf(old) === identityOf(config))?.[0];
  const entries = new Map(loaded.flatMap((each) => (keyBefore(each) ? [[keyBefore(each) ?? "", each] as const] : [])));
  for (const each of loaded.filter((one) => !keyBefore(one))) {
    const plain = camelCase(each.chart.name);
    const keys = [plain, camelCase(`${plain} v${each.chart.version}`), camelCase(identityOf(each.config))];
    entries.set(keys.find((key) => !entries.has(key)) ?? identityOf(each.config), each);
  }
  const sorted = [...entries].sort(([a], [b]) => (a < b ? -1 : 1));

  const inventories = stacks.flatMap(({ services }) => services?.catalog.inventory ?? []);
  for (const source of inventoryPaths) {
    const keyring = await openKeyring(loadConfig(root), { ...request, cwd: process.cwd() });
    inventories.push(await loadInventory({ root, sources: [source], keyring, playbookDir: root }));
  }
  return generatedText({
    charts: Object.fromEntries(sorted.map(([key, { config }]) => [key, config])),
    repositories,
    inventories: inventoryPaths,
    shapes: new Map(sorted.map(([key, { chart, config }]) => [key, chartShape(chart.files, config.name ?? key)])),
    groups: [...new Set(inventories.flatMap(({ groups }) => [...groups.keys()]))].sort(),
    variables: variablesOf(stacks, inventories),
  });
}

/** The text that the file should have. */
export const generateTypes = (request: TypesRequest): Promise<string> => gather(request).finally(endRun);
