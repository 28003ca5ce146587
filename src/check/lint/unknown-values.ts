// Finds the top-level values that a release gives and its chart does not know, which Helm would pass over in silence.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type DataMap, mapAt, originOf } from "../../core/data.ts";
import { Gatherer, type Origin } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { didYouMean } from "../../core/suggest.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import { type ChartFiles, expandSubcharts } from "../../helm/charts/archive.ts";
import { isArchive, readChartFolder } from "../../helm/charts/folder.ts";
import { loadChart } from "../../helm/charts/load.ts";
import type { OpenStack } from "../../plan/build.ts";
import { ReleaseBuilder } from "../../plan/releases.ts";
import type { DeclaredRelease } from "../../releases/build/declare.ts";
import { isPlainFile } from "../../releases/build/plain-file.ts";
import { type ChartShape, chartShape } from "../types/chart-shape.ts";
import type { Observation } from "./rules.ts";

interface Given {
  readonly key: string;
  readonly at: Origin | undefined;
}

const keysOf = (map: DataMap): Given[] =>
  [...map.keys()].map((key) => ({ key: String(key), at: originOf(map, key)?.key }));

/** A template, an encrypted file and a source elsewhere are not read. `text` is all that was. */
function givenBy(root: string, { data, settings }: DeclaredRelease): { keys: Given[]; text: string } {
  const sets = keysOf(mapAt(data, "sets")).map(({ key, at }) => ({
    key: /^(?:\\.|[^.[\\])*/.exec(key)?.[0].replace(/\\(.)/g, "$1") ?? key,
    at,
  }));
  let text = JSON.stringify([settings.sets, settings.values.filter((each) => typeof each !== "string")], (_, item) =>
    typeof item === "bigint" || typeof item?.reveal === "function" ? null : item,
  );
  const sources = settings.values.flatMap((source, index) => {
    if (typeof source !== "string" && "values" in source)
      return keysOf(mapAt((data.get("values") as DataMap[])[index] ?? new Map(), "values"));
    const file = typeof source === "string" ? source : source.src;
    const read = isPlainFile(root, file)
      ? new Gatherer().attempt(() => readText(resolve(root, file), { label: file }))
      : undefined;
    const values = read === undefined ? undefined : new Gatherer().attempt(() => parseYaml(read, { file }));
    text += read ?? "";
    // A key that only holds an anchor is not meant for the chart.
    const isAnchor = ({ at }: Given): boolean => /:\s*&/.test(read?.split("\n")[(at?.line ?? 0) - 1] ?? "");
    return values instanceof Map ? keysOf(values).filter((each) => !isAnchor(each)) : [];
  });
  return { keys: [...sources, ...sets], text };
}

/** Without `pull`, nothing is fetched: a remote chart is left out, and a dependency that is not at hand takes any values. */
async function tryFilesOf(
  root: string,
  builder: ReleaseBuilder,
  release: DeclaredRelease,
  pull: boolean,
): Promise<ChartFiles | undefined> {
  const { name } = release.settings.chart ?? {};
  if (!name || (!pull && !existsSync(resolve(root, name)))) return undefined;
  const chart = await builder.chartOf(release);
  if (chart.source === "local" && !pull && !isArchive(root, chart.path))
    return expandSubcharts(readChartFolder(root, chart.path).files);
  return pull || chart.source === "local" ? (await loadChart(chart, { root })).files : undefined;
}

export async function unknownValues({ declared, stack }: OpenStack, pull: boolean): Promise<Observation[]> {
  const { root } = stack.target;
  const shapes = new Map<string, ChartShape | undefined>();
  const found: Observation[] = [];
  for (const release of declared.filter((unit): unit is DeclaredRelease => unit.kind === "release")) {
    const { name = "", version } = release.settings.chart ?? {};
    const failures = new Gatherer();
    if (!shapes.has(`${name} ${version}`)) {
      const files = await failures.attemptAsync(() => tryFilesOf(root, new ReleaseBuilder(stack, []), release, pull));
      shapes.set(`${name} ${version}`, files && failures.attempt(() => chartShape(files, name)));
    }
    found.push(...failures.toError().problems.map((problem): Observation => ({ ...problem, rule: "broken" })));
    const { fields, rest, readsAll } = shapes.get(`${name} ${version}`) ?? {};
    if (!fields || rest || readsAll) continue;
    const { keys, text } = givenBy(root, release);
    // A chart may render the release's own values as templates, which then read others of them.
    for (const { key, at } of keys.filter((each) => !fields.has(each.key) && !text.includes(`.Values.${each.key}`)))
      found.push({
        rule: "unknown-value",
        at,
        message: `the chart ${name} has no value "${key}"`,
        hint: didYouMean(key, fields.keys()),
      });
  }
  return found;
}
