import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { writeFiles } from "../../support/project.ts";
import { addPulumiProgram } from "../../support/pulumi.ts";
import { needsCluster, Project, useCluster } from "./project.ts";

const needs = (name) => ({ needs: { releases: { [`${name}@NS`]: {} } } });
const UP = "up --yes --skip-preview";

describe("`specwave` and bare `pulumi` on one state", needsCluster, () => {
  const cluster = useCluster();

  test("show the same changes, and neither removes anything in a run that has a failure", async () => {
    const kept = { "same@NS": {}, "web@NS": needs("old"), "edited@NS": {}, "labelled@NS": {} };
    const project = new Project(cluster).stack({ releases: { "old@NS": {}, ...kept } });
    addPulumiProgram(
      project.dir,
      "/* Ours. */ import {\n  Platform,\n} from 'specwave/pulumi'\nnew Platform('platform') // all\n",
    );
    assert.match((await project.ok("up --yes --log-level debug")).text, /the program is the stock one/);

    const edits = {
      "web@NS": needs("new"),
      "edited@NS": { sets: { greeting: "new" } },
      "labelled@NS": { labels: { a: "b" } },
    };
    project.stack({ releases: { "new@NS": { sets: { tag: "hang" }, timeout: "2s" }, ...kept, ...edits } });
    const { steps } = JSON.parse((await project.pulumi("preview --json")).text.replace(/\n}[^}]*$/, "\n}"));
    const units = steps.filter(({ op, urn }) => op !== "same" && op !== "refresh" && urn.includes("$specwave:unit:"));
    const actions = units.map(({ op, urn }) => [`release:${urn.split("::").at(-1)}`, op === "delete" ? "remove" : op]);
    assert.deepEqual(await project.actions(), Object.fromEntries(actions));
    assert.equal(units.length, 5);

    const run = await project.fails(
      "up --yes --prune new old",
      /^skipped +release old@NS +because release new@NS failed/m,
    );
    assert.doesNotMatch(run.text, /^error:/m);
    const bare = await project.pulumi(`${UP} --continue-on-error`);
    assert.match(bare.text, /release new@NS was not deployed, so this run removes nothing/);
    assert.ok(await project.configMap("old"));

    await project.stack({ releases: { "new@NS": {}, ...kept, ...edits } }).ok("up --yes --prune");
    assert.equal(await project.configMap("old"), undefined);
  });

  test("a component's options take effect, or are refused", async () => {
    const project = new Project(cluster);
    const program = (name, options) => `import * as pulumi from "@pulumi/pulumi";
import { Release } from "specwave/pulumi";
const cluster = () => new pulumi.ProviderResource("kubernetes", "other", {}, { urn: "urn:pulumi:dev::specwave::pulumi:pulumi:Stack::specwave-dev" });
${name ? `new Release("${name}@${project.namespace}", { chart: { name: "./chart" } }, ${options});` : ""}\n`;
    const edit = (name, options) => writeFiles(project.dir, { "index.ts": program(name, options) });
    addPulumiProgram(project.dir, program("keep", "{ retainOnDelete: true }"), "index.ts");
    await project.ok("up -s dev --yes");

    edit("new", `{ aliases: [{ name: "keep@${project.namespace}" }] }`);
    const renamed = await project.pulumi(UP);
    assert.match(renamed.text, /it is deployed as keep@NS, and `aliases` cannot rename it/);
    edit("keep", "{ providers: { kubernetes: cluster() } }");
    await project.fails("diff -s dev", /Helm cannot deploy through the Kubernetes provider/);
    edit("keep", '{ replaceOnChanges: ["sets"] }');
    await project.fails("diff -s dev", /the option `replaceOnChanges` is not supported/);

    edit();
    assert.match((await project.ok("up -s dev --yes --prune")).stdout, /it keeps running, as `retainOnDelete` asks/);
    assert.deepEqual(await project.revisions(), ["keep.v1"]);
  });
});
