import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { exec } from "../../../src/core/exec.ts";
import { VERSION } from "../../../src/core/version.ts";
import { packageChart, startRepository } from "../../support/chart-servers.ts";
import { needsHost } from "../../support/hosts.ts";
import { isolatedEnv, ROOT, tempProject } from "../../support/project.ts";
import { runTool } from "../../support/releases.ts";
import { environmentOf } from "../../support/services.ts";
import { changedLines, mainPid, needsCluster, Project, useCluster } from "./project.ts";

const services = (name) => ({
  inventory: "hosts.ini",
  specs: [{ name, group: "web", exec: { start: "/bin/sleep infinity" }, secrets: { TOKEN: "{{ token }}" } }],
});

/** A copy of this package that says it is an earlier version. */
function olderInstall() {
  const folder = tempProject();
  for (const name of ["bin", "dist", "package.json"]) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  for (const name of readdirSync(join(folder, "dist", "cjs"))) {
    const path = join(folder, "dist", "cjs", name);
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(`"${VERSION}"`, '"0.0.1"'));
  }
  return folder;
}

describe("what outlives the run that made it", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  before(async () => (host = await startHost({ name: "web1" })));
  after(() => host?.stop());

  const newProject = (files = {}) =>
    new Project(cluster, { "hosts.ini": `[web]\n${host.inventoryLine} token=planned\n`, ...files });

  test("a plan with its charts deploys what the diff showed, with every source deleted and the repository stopped", async (t) => {
    const shelf = tempProject();
    await packageChart(shelf, "web", "1.2.0");
    await runTool("helm", ["repo", "index", shelf]);
    const repository = await startRepository(shelf);
    t.after(repository.stop);
    const project = newProject({ "values.yml.tpl": "greeting: [[ toUpper `planned` ]]\n" }).stack({
      repositories: { shop: repository.url },
      releases: { "api@NS": { values: ["values.yml.tpl"] }, "web@NS": { chart: { name: "shop/web", version: "1.x" } } },
      services: services("sealed"),
    });
    const shown = ({ stdout }) => changedLines(stdout.replace(/\[secret \w+\]/g, "[secret]"));
    const previewed = shown(await project.ok("diff"));
    assert.ok(previewed.includes("+ greeting: PLANNED"));
    await project.ok("build --download-charts --output plan");

    repository.stop();
    for (const name of readdirSync(project.dir).filter((each) => each !== "plan")) {
      rmSync(join(project.dir, name), { recursive: true });
    }
    assert.deepEqual(shown(await project.ok("diff --plan plan")), previewed);
    await project.ok("up --plan plan --yes");
    assert.equal((await project.configMap("api")).data.greeting, "PLANNED");
    assert.equal((await project.configMap("web")).data.version, "1.2.0");
    assert.equal((await environmentOf(host, "sealed")).TOKEN, "planned");
  });

  test("after an upgrade of specwave nothing is a change, and `down` needs none of the old version's code", async () => {
    const project = newProject().stack({ releases: { "api@NS": {} }, services: services("kept") });
    const old = olderInstall();
    const runOld = (...args) =>
      exec(process.execPath, [join(old, "bin", "specwave.js"), ...args], {
        cwd: project.dir,
        env: { ...isolatedEnv(), ...project.env },
      });
    assert.match((await runOld("--version")).stdout, /0\.0\.1/);
    const { code, stderr } = await runOld("up", "--yes");
    assert.equal(code, 0, stderr);
    rmSync(old, { recursive: true });

    await project.ok("diff --detailed-exitcode");
    await project.ok("down --yes");
    assert.deepEqual([await project.revisions(), await mainPid(host, "kept")], [[], "0"]);
  });
});
