import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { commit, git, initRepository } from "../../support/git.ts";
import { addPulumiProgram } from "../../support/pulumi.ts";
import { changedLines, needsCluster, Project, useCluster } from "./project.ts";

const needsDb = { needs: { releases: { "db@NS": {} } } };
const saying = (greeting, more) => ({ sets: { greeting }, ...more });
const greetings = (project, ...names) =>
  Promise.all(names.map(async (name) => (await project.configMap(name))?.data.greeting));

describe("what people did is respected", needsCluster, () => {
  const cluster = useCluster();

  const editByHand = ({ namespace }, name) =>
    cluster.api.call("PATCH", `/api/v1/namespaces/${namespace}/configmaps/${name}`, { data: { greeting: "hotfix" } });

  async function bareUp(project) {
    const run = await project.pulumi("up --yes --skip-preview");
    assert.equal(run.code, 0, run.text);
    return run.text;
  }

  test("a held unit is not repaired, changed or removed, by bare `pulumi` either, and the rest goes on", async () => {
    const project = new Project(cluster).stack({
      releases: { "db@NS": {}, "api@NS": needsDb, "free@NS": {}, "gone@NS": {} },
    });
    addPulumiProgram(project.dir);
    await project.ok("up --yes");
    await editByHand(project, "db");
    await project.fails("hold db", /a hold needs a reason/);
    for (const name of ["db", "gone"]) await project.ok(`hold ${name} --reason incident`);

    const stack = (free) => ({
      releases: { "db@NS": {}, "api@NS": saying("new", needsDb), "added@NS": needsDb, "free@NS": saying(free) },
    });
    const diff = await project.stack(stack("one")).run("diff --detailed-exitcode");
    assert.equal(diff.code, 2);
    assert.match(
      diff.text,
      /db@NS: update \(waits\)[\s\S]*?it is held by \S+ since .*: incident[\s\S]*?\(changed by hand\)/,
    );
    assert.match(diff.text, /dev: 1 to update, 4 waiting, 0 unchanged/);
    assert.match((await project.ok("up --yes")).text, /^held +release api@NS +it needs release db@NS, which is held/m);
    assert.match((await project.ok("up --yes api")).text, /1 held/);
    assert.match(await bareUp(project.stack(stack("two"))), /db@NS: its change waits, as it is held/);
    const names = ["db", "api", "added", "free", "gone"];
    assert.deepEqual(await greetings(project, ...names), ["hotfix", "hello", undefined, "two", "hello"]);

    await project.fails("down --yes", /release db@NS is held by .*: incident/);
    const { text } = await project.ok("status");
    assert.match(text, /^release added@NS +not deployed/m);
    assert.match(text, /release gone@NS: it is held by .*: incident/);

    for (const name of ["db", "gone"]) await project.ok(`unhold ${name}`);
    await project.ok("up --yes --prune");
    assert.deepEqual(await greetings(project, ...names), ["hello", "new", "hello", "two", undefined]);
  });

  test("a rollback shows its diff, and holds its unit until the next edit", async () => {
    const project = new Project(cluster);
    for (const greeting of ["one", "two"])
      await project.stack({ releases: { "db@NS": saying(greeting) } }).ok("up --yes");
    assert.deepEqual(changedLines((await project.ok("rollback db --dry-run")).stdout), [
      "- greeting: two",
      "+ greeting: one",
    ]);
    assert.deepEqual(await greetings(project, "db"), ["two"]);
    assert.match((await project.ok("rollback db --yes")).stdout, /\+ +greeting: one/);
    assert.match((await project.ok("up --yes")).text, /^held +release db@NS .*it was rolled back to revision 1/m);
    assert.deepEqual(await greetings(project, "db"), ["one"]);
    await project.stack({ releases: { "db@NS": saying("three") } }).ok("up --yes");
    assert.deepEqual(await greetings(project, "db"), ["three"]);
    assert.doesNotMatch((await project.ok("status")).text, /held/);
  });

  test("an older commit is refused, a unit ships without its needs' changes, and bare `pulumi` repairs drift", async () => {
    const stack = (greeting) => ({ releases: { "db@NS": saying(greeting), "api@NS": saying(greeting, needsDb) } });
    const project = new Project(cluster, { ".gitignore": ".specwave\nnode_modules\nPulumi.dev.yaml\n" }).stack(
      stack("one"),
    );
    addPulumiProgram(project.dir);
    initRepository(project.dir);
    await project.ok("up --yes");
    commit(project.stack(stack("two")).dir);
    await project.ok("up --yes api");
    assert.deepEqual(await greetings(project, "db", "api"), ["one", "two"]);

    git(project.dir, "checkout", "-q", "HEAD~1");
    const older = /this checkout \(\w+\) is older than the commit that is deployed/;
    assert.match((await project.ok("diff")).stdout, older);
    await project.fails("up --yes", older);
    assert.match((await project.pulumi("up --yes --skip-preview")).text, older);
    assert.deepEqual(await greetings(project, "api"), ["two"]);
    await project.ok("up --yes --allow-older");

    await editByHand(project, "db");
    assert.deepEqual(await project.actions("--no-refresh"), {});
    assert.match(await bareUp(project), /\(changed by hand\)[\s\S]*- +greeting: hotfix/);
    assert.deepEqual(await greetings(project, "db", "api"), ["one", "one"]);
  });

  test("bare `pulumi up` fails a unit that is changed between its preview and its update", async () => {
    const project = new Project(cluster).stack({ releases: { "db@NS": {} } });
    await project.ok("up --yes");
    const edit = `kubectl patch configmap db -n ${project.namespace} -p '{"data":{"greeting":"hotfix"}}'`;
    const program = `import { execSync } from "node:child_process";
import { runtime } from "@pulumi/pulumi";
import { Platform } from "specwave/pulumi";
if (!runtime.isDryRun()) execSync(${JSON.stringify(edit)});
new Platform("platform");\n`;
    addPulumiProgram(project.dir, program);
    const { text } = await project.pulumi("up --yes");
    assert.match(text, /ConfigMap\/NS\/db changed after the diff was made/);
    assert.deepEqual(await greetings(project, "db"), ["hotfix"]);
  });
});
