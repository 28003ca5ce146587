import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findTool } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";
import { chartDigest } from "../../src/helm/chart-digest.ts";
import { readChartFolder } from "../../src/helm/charts/folder.ts";
import { writeRendered } from "../../src/plan/rendered.ts";
import { chartFiles, MESSAGE } from "../support/charts.ts";
import { isolatedEnv, tempProject } from "../support/project.ts";
import { requires } from "../support/tools.ts";

const digestOf = (files) => chartDigest(tempProject(files), "chart");
const dependsOn = (path) => ({
  "Chart.yaml": `apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{ name: lib, repository: "file://${path}" }]\n`,
});

test("a chart's digest follows its content, not its place", () => {
  assert.equal(digestOf(chartFiles({ MESSAGE })), digestOf(chartFiles({ MESSAGE })));
  assert.notEqual(digestOf(chartFiles({ MESSAGE })), digestOf(chartFiles({ MESSAGE: `${MESSAGE}# edited\n` })));
  assert.notEqual(digestOf(chartFiles({ MESSAGE })), digestOf(chartFiles({ renamed: MESSAGE })));
});

test("an edit to a file:// dependency changes the digest, and one to an ignored file does not", () => {
  const files = (library, notes) => ({
    ...chartFiles({}, { ...dependsOn("../lib"), ".helmignore": "*.md\n", "notes.md": notes }),
    ...chartFiles({ library }, {}, "lib"),
  });
  assert.equal(digestOf(files("a", "one")), digestOf(files("a", "two")));
  assert.notEqual(digestOf(files("a", "one")), digestOf(files("b", "one")));
});

test("the files that we load are the ones that Helm packages", requires("helm", "tar"), async () => {
  const ignore = "\uFEFF# comment\r\n*.bak\r\n  build/ \n/top.txt\ndocs/*.md\n?.tmp\n[ab].log\n.git\nx+y\n";
  const paths =
    "a.bak in/b.bak build/x in/build/y top.txt in/top.txt docs/a.md docs/deep/b.md a.tmp ab.tmp a.log c.log";
  const more = [
    ".git/config",
    "in/docs/a.md",
    "other/build",
    "templates/.hidden",
    ".hidden",
    "x+y",
    "xxy",
    "sp ace/é.txt",
  ];
  const others = Object.fromEntries([...paths.split(" "), ...more].map((path) => [path, "x"]));
  const root = tempProject({
    ...chartFiles({ MESSAGE }, { ...others, ".helmignore": ignore }),
    "shared/linked.txt": "x",
  });
  symlinkSync("../shared", join(root, "chart/link"));
  await exec(findTool("helm"), ["package", "chart"], { cwd: root, env: isolatedEnv() });
  const { stdout } = await exec("tar", ["--quoting-style=literal", "-tzf", "app-1.0.0.tgz"], { cwd: root });
  const packaged = stdout
    .trim()
    .replace(/^app\//gm, "")
    .split("\n");
  assert.deepEqual([...readChartFolder(root, "chart").files.keys()].sort(), packaged.sort());
});

test("what is not a chart is an error that says why", () => {
  assert.throws(() => digestOf({}), /chart is not a chart: it does not exist/);
  assert.throws(() => digestOf({ "chart/values.yaml": "" }), /it has no Chart.yaml/);
  assert.throws(() => digestOf({ "chart/Chart.yaml": "name: a\n  b: [\n" }), /chart\/Chart.yaml:2: /);
  assert.throws(() => digestOf(chartFiles({}, dependsOn("../gone"))), /chart\/Chart.yaml: gone is not a chart/);
  assert.throws(() => digestOf(chartFiles({}, dependsOn("."))), /depends on itself/);
  const root = tempProject(chartFiles({ MESSAGE }));
  symlinkSync("..", join(root, "chart/templates/loop"));
  assert.throws(() => chartDigest(root, "chart"), /a link to a folder that holds it/);
});

test("a chart at the project's root holds neither a state nor a plan, nor what git and Pulumi write there", () => {
  const chart = { "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "files/Pulumi.a.yaml": "" };
  const outputs = [".specwave/state/a", "state/.pulumi/stacks/a.json", "out/planfile.yml", "out/values/a.yml"];
  const others = [".out-aB3dE9/new/charts/a.tgz", ".git/index", "Pulumi.prod.yaml"];
  const root = tempProject({ ...chart, ...Object.fromEntries([...outputs, ...others].map((path) => [path, "a"])) });
  assert.deepEqual([...readChartFolder(root, ".").files.keys()], Object.keys(chart));
});

test("what `render` wrote into a chart is no part of it, and what else lies in that folder still is", () => {
  const chart = { "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "files/api/mine.txt": "" };
  const root = tempProject({ ...chart, "out/.render-aB3dE9/0": "secret" });
  for (const out of ["out", "files", ".", "deep/er"]) {
    writeRendered(join(root, out), new Map([["api/values/a.yml", "secret"]]));
    writeRendered(join(root, out), new Map([["worker/web1/environment", "secret"]]));
  }
  assert.deepEqual([...readChartFolder(root, ".").files.keys()], Object.keys(chart));
});
