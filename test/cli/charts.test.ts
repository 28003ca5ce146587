// The commands and flags about a release's chart and values that need no cluster.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { load, loadAll } from "js-yaml";
import { tryGitChart } from "../../src/plan/git-chart.ts";
import { packageChart, startRepository } from "../support/chart-servers.ts";
import { chartFiles, configMap, MESSAGE, secretObject } from "../support/charts.ts";
import { commit, git, initRepository } from "../support/git.ts";
import { specwave, tempProject, writeFiles } from "../support/project.ts";
import { runTool } from "../support/releases.ts";
import { planOf, problemsOf } from "../support/stacks.ts";
import { requires } from "../support/tools.ts";

const stackOf = (releases, rest) => ({ "stacks/dev.yml": JSON.stringify({ releases, ...rest }) });

async function ok(root, ...args) {
  const { code, stdout, stderr } = await specwave(root, args);
  assert.equal(code, 0, stderr);
  return stdout;
}

async function fails(root, pattern, ...args) {
  const { code, stdout, stderr } = await specwave(root, [...args, "--log-format=console"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, pattern);
}

const dataOf = async (root, ...args) =>
  loadAll(await ok(root, "manifests", ...args)).map((each) => each.data ?? each.stringData);

test("a release that is not enabled is left out, and only an optional need of it is let pass", async () => {
  const stack = (need) =>
    stackOf({ db: { enabled: false }, api: { chart: { name: "./chart" }, needs: { releases: { db: need } } } });
  assert.deepEqual(
    (await planOf(stack({ optional: true }))).units.map(({ id, needs }) => [id, needs]),
    [["api", []]],
  );
  assert.match((await problemsOf(stack({})))[0], /release api needs release db, which is not enabled/);
});

test("a token in the address of a chart in git is not in the name that messages and the lock have", () => {
  const labelOf = (name) => tryGitChart({ name, version: "v1" }, { file: "stack" }).label;
  assert.equal(labelOf("git+https://canary@git.test/repo//chart"), "git+https://git.test/repo//chart#v1");
  assert.equal(labelOf("git+ssh://git@git.test/repo//chart"), "git+ssh://git@git.test/repo//chart#v1");
});

describe("a stack's charts", { ...requires("helm", "git"), concurrency: 2 }, () => {
  test("manifests prints the objects, masked unless asked, and --set types a value as Helm does", async () => {
    const typed = configMap('tag: "{{ kindOf .Values.tag }} {{ .Values.tag }} {{ kindOf .Values.kept }}"');
    const chart = chartFiles({ typed, secret: secretObject("password: {{ .Values.password }}") });
    const api = { chart: { name: "./chart" }, sets: { tag: "old", kept: 1, password: "hunter22" } };
    const root = tempProject({ ...chart, ...stackOf({ "api@app@arn:aws:eks": api, web: api }) });
    assert.deepEqual(await dataOf(root, "web"), [{ password: "[secret]" }, { tag: "string old int64" }]);
    const sets = ["--set", "api@app@arn:aws:eks:tag=1234567", "--set", "web:tag=1.10,a=b:c"];
    assert.deepEqual(await dataOf(root, "--show-secrets", ...sets), [
      { password: "hunter22" },
      { tag: "int64 1234567 int64" },
      { password: "hunter22" },
      { tag: "string 1.10,a=b:c int64" },
    ]);
    const tagOf = async (text) => (await dataOf(root, "web", "--set", `web:tag=${text}`))[1].tag;
    assert.equal(await tagOf("{1,a\\,b}"), "slice [1 a,b] int64");
    assert.equal(await tagOf("a\\,b"), "string a,b int64");
    await fails(root, /no release "wbe".*did you mean "web"/s, "manifests", "--set", "wbe:tag=1");
    await fails(root, /--set takes UNIT:PATH=VALUE/, "build", "--set", "tag=1");
    const { code, stderr } = await specwave(root, ["build", "-e", "tag=1"]);
    assert.deepEqual([code, /--extra-vars has no effect.*--set UNIT:PATH=VALUE/.test(stderr)], [0, true]);
  });

  test("lock pins a range, and a chart that was published again or is not in the lock is refused", async (t) => {
    const shelf = tempProject();
    const publish = async (version, flags) => {
      await packageChart(shelf, "web", version, flags);
      await runTool("helm", ["repo", "index", shelf]);
    };
    await publish("1.1.0");
    const repository = await startRepository(shelf);
    t.after(repository.stop);
    const stack = (version) =>
      stackOf({ web: { chart: { name: "shop/web", version } } }, { repositories: { shop: repository.url } });
    const root = tempProject(stack("1.x"));
    await ok(root, "lock");
    const [entry] = load(readFileSync(join(root, "specwave.lock"), "utf8")).charts;
    assert.deepEqual(
      { ...entry, digest: entry.digest.length },
      { chart: `${repository.url}/web`, wanted: "1.x", version: "1.1.0", digest: 71 },
    );
    await publish("1.2.0");
    assert.deepEqual(await dataOf(root), [{ version: "1.1.0" }]);
    await publish("1.1.0", ["--app-version=other"]);
    await fails(root, /web 1.1.0 is not the one that specwave.lock has/, "manifests");
    assert.match(await ok(root, "lock"), /1\.2\.0 +was 1\.1\.0/);
    writeFiles(root, stack("^1.0.0"));
    await fails(root, /specwave.lock does not have \S+web \^1.0.0.*run `specwave lock`/s, "build");
  });

  test("a chart from git follows its ref until it is locked, and a plan carries it", async () => {
    const dependencies = "dependencies: [{ name: app, version: 1.0.0, repository: file://../common }]\n";
    const top = chartFiles(
      {},
      { "Chart.yaml": `apiVersion: v2\nname: top\nversion: 1.0.0\n${dependencies}` },
      "charts/top",
    );
    const message = (text) => chartFiles({ MESSAGE }, { "values.yaml": `message: ${text}\n` }, "charts/common");
    const remote = initRepository(tempProject({ ...top, ...message("one") }));
    const root = tempProject(stackOf({ web: { chart: { name: `git+file://${remote}//charts/top#main` } } }));
    assert.deepEqual(await dataOf(root), [{ message: "one" }]);
    commit(remote, message("two"));
    assert.ok((await ok(root, "lock")).includes(git(remote, "rev-parse", "HEAD")));
    commit(remote, message("three"));
    assert.deepEqual(await dataOf(root), [{ message: "two" }]);
    await ok(root, "build", "--output", "plan");
    assert.ok(existsSync(join(root, "plan/charts")));

    rmSync(join(root, "specwave.lock"));
    symlinkSync(join(root, "stacks/dev.yml"), join(remote, "charts/top/stolen"));
    commit(remote);
    await fails(root, /charts\/top\/stolen leads out of the repository/, "manifests");
    writeFiles(root, stackOf({ web: { chart: { name: `git+file://${remote}//nowhere`, version: "main" } } }));
    await fails(root, /nowhere#main is not a chart/, "manifests");
  });
});
