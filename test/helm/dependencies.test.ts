import assert from "node:assert/strict";
import { copyFileSync, cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import fc from "fast-check";
import { findTool } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";
import { chartDigest } from "../../src/helm/chart-digest.ts";
import { packChart } from "../../src/helm/charts/archive.ts";
import { loadChart } from "../../src/helm/charts/load.ts";
import { startRepository } from "../support/chart-servers.ts";
import { chartFiles, configMap } from "../support/charts.ts";
import { tempProject, writeFiles } from "../support/project.ts";
import { requires } from "../support/tools.ts";

const RUNS = Number(process.env.RUNS ?? 20);
const VERSIONS = ["1.0.0", "1.2.0", "1.10.3", "2.0.0-rc.1", "2.0.0"];
const RANGES = ["1.0.0", "1.2.0", "1.x", "^1.2", "*", ">=1.0.0, <2.0.0", ">=1.0.0-0", "!=2.0.0", "<2.0.0 || 3", ""];
const REPORT = configMap("is: {{ .Chart.Name }} {{ .Chart.Version }} {{ .Values.size }}", "{{ .Chart.Name }}");

const chartYaml = (name, version, dependencies) => JSON.stringify({ apiVersion: "v2", name, version, dependencies });
const subchart = (name, version, folder) => chartFiles({ REPORT }, { "Chart.yaml": chartYaml(name, version) }, folder);

describe("a local chart's dependencies", requires("helm"), () => {
  const [shelf, home] = [tempProject(), tempProject()];
  const env = { HELM_CONFIG_HOME: home, HELM_CACHE_HOME: home, HELM_DATA_HOME: home };
  const helm = (...args) => exec(findTool("helm"), args, { env });
  let url;

  before(async () => {
    for (const [name, version] of [...VERSIONS.map((each) => ["db", each]), ["old", "1.0.0"]]) {
      const files = Object.entries(subchart(name, version, "x")).map(([path, text]) => [
        path.slice(2),
        Buffer.from(text),
      ]);
      writeFiles(shelf, { [`${name}-${version}.tgz`]: await packChart(new Map(files)) });
    }
    await helm("repo", "index", shelf);
    ({ url } = await startRepository(shelf));
    await helm("repo", "add", "shop", url);
  });

  async function rendered(path) {
    const { code, stdout } = await helm("template", path);
    return code === 0 ? (stdout.match(/is: .*\S/g) ?? []).sort() : "refused";
  }

  async function ours(root) {
    const chart = { source: "local", path: "app", digest: chartDigest(root, "app"), repositories: { shop: { url } } };
    return rendered((await loadChart(chart, { root })).path);
  }

  async function helms(root) {
    const copy = tempProject();
    cpSync(root, copy, { recursive: true });
    const { code } = await helm("dependency", "build", join(copy, "app"));
    return code === 0 ? rendered(join(copy, "app")) : "refused";
  }

  const version = fc.constantFrom(...VERSIONS);
  const range = fc.constantFrom(...RANGES);
  const scenario = fc.record({
    source: fc.constantFrom("file", "url", "@shop"),
    ranges: fc.array(range, { minLength: 1, maxLength: 2 }),
    linked: version,
    isLocked: fc.boolean(),
    edit: fc.oneof(fc.constant({}), fc.record({ linked: version }), fc.record({ range })),
    leftovers: fc.subarray(["db-1.0.0.tgz", "db-2.0.0.tgz", "old-1.0.0.tgz"]),
  });

  async function projectOf({ source, ranges, linked, isLocked, edit, leftovers }) {
    const repository = { file: "file://../db", url }[source] ?? source;
    const extras = { tags: ["a&b"], condition: "on", "import-values": [{ parent: "p", child: "c" }] };
    const parent = (all) =>
      chartYaml(
        "app",
        "1.0.0",
        all.map((version, index) => ({ name: "db", version, repository, alias: `a${index}`, ...extras })),
      );
    const root = tempProject({
      "app/Chart.yaml": parent(ranges),
      "app/values.yaml": "a0: { size: small }\na1: { size: large }\n",
      ...subchart("db", linked, "db"),
    });
    const charts = join(root, "app", "charts");
    if (isLocked) await helm("dependency", "update", "--skip-refresh", join(root, "app"));
    rmSync(charts, { recursive: true, force: true });
    mkdirSync(charts);
    for (const name of leftovers) copyFileSync(join(shelf, name), join(charts, name));
    if (edit.linked) writeFiles(root, subchart("db", edit.linked, "db"));
    if (edit.range !== undefined) writeFiles(root, { "app/Chart.yaml": parent(ranges.with(0, edit.range)) });
    return root;
  }

  test("are those of `helm dependency build`, or are refused where it refuses", async () => {
    let built = 0;
    const property = fc.asyncProperty(scenario, async (each) => {
      const root = await projectOf(each);
      const refusal = (error) => {
        if (!error.problems) throw error;
        // Where two versions fit one range, Helm's own result changes from run to run.
        fc.pre(!error.message.includes("by chance"));
        return "refused";
      };
      const [actual, expected] = await Promise.all([ours(root).catch(refusal), helms(root)]);
      assert.deepEqual(actual, expected);
      if (expected !== "refused") built++;
    });
    await fc.assert(property, { seed: 15, numRuns: RUNS, endOnFailure: true });
    assert.ok(built > RUNS / 4 && built < RUNS, `${built} of ${RUNS} were built`);
  });

  test("may be two folders that hold charts of one name, unless both fit one range", async () => {
    const entry = (version, alias) => ({ name: "db", version, repository: `file://../${alias}`, alias });
    const project = (range) =>
      tempProject({
        "app/Chart.yaml": chartYaml("app", "1.0.0", [entry("1.x", "one"), entry(range, "two")]),
        ...subchart("db", "1.0.0", "one"),
        ...subchart("db", "2.0.0", "two"),
      });
    assert.deepEqual(await ours(project("2.x")), ["is: one 1.0.0", "is: two 2.0.0"]);
    await assert.rejects(ours(project("*")), /db 1\.0\.0 and 2\.0\.0 fit "\*"/);
  });

  test("without a repository come from charts/, where a folder that none of them names stays", async () => {
    const project = (version) =>
      tempProject({
        "app/Chart.yaml": chartYaml("app", "1.0.0", [{ name: "db", version }]),
        "app/charts/db-1.2.0.tgz": readFileSync(join(shelf, "db-1.2.0.tgz")),
        ...subchart("extra", "1.0.0", "app/charts/extra"),
      });
    assert.deepEqual(await ours(project("1.x")), ["is: db 1.2.0", "is: extra 1.0.0"]);
    await assert.rejects(ours(project("2.x")), /db is at version 1\.2\.0, which does not fit "2\.x"/);
  });
});
