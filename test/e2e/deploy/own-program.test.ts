import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { writeFiles } from "../../support/project.ts";
import { addPulumiProgram } from "../../support/pulumi.ts";
import { mainPid, needsCluster, Project, SLEEPER, unitEvents, useCluster } from "./project.ts";

/** The user's own resources, on the SDK's dynamic provider: their outputs are unknown until they are created. */
const THEIRS = `import * as pulumi from "@pulumi/pulumi";
import { Platform, Release, Service } from "specwave/pulumi";

class Database extends pulumi.dynamic.Resource {
  constructor(name, size) {
    const outs = () => ({ address: "db.internal", password: ["out{{ put }}", "canary"].join("-") });
    const provider = { create: async (inputs) => ({ id: "1", outs: { ...inputs, ...outs() } }) };
    const inputs = { size, address: undefined, password: undefined };
    super(provider, name, inputs, { additionalSecretOutputs: ["password"] });
  }
}
`;

describe("components in someone's own program", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  before(async () => {
    host = await startHost({ name: "web1" });
    await host.write("/usr/bin/uploader", SLEEPER, "0755");
  });
  after(() => host?.stop());

  const resources = async (project) => JSON.parse((await project.pulumi("stack export")).stdout).deployment.resources;
  const sizes = async (project) => (await resources(project)).flatMap(({ inputs }) => inputs?.size ?? []);

  test("Release and Service take unknown and secret Outputs, and `specwave up` leaves the other resources alone", async () => {
    const project = new Project(cluster, { "hosts.ini": `[web]\n${host.inventoryLine}\n` });
    const program = (size, replicaCount) => `${THEIRS}
const db = new Database("db", ${size});
new Service("uploader", {
  inventory: "hosts.ini",
  group: "web",
  needs: { matchLabels: { tier: "api" } },
  environments: { DB: db.address },
  secrets: { PASSWORD: db.password },
});
new Release("api@${project.namespace}", {
  chart: { name: "./chart" },
  labels: { tier: "api" },
  sets: { greeting: db.password, tag: db.address, replicaCount: ${replicaCount} },
});
`;
    addPulumiProgram(project.dir, program(1, 1), "index.ts");
    await project.fails("up -s dev --yes", /depends on db .*not deployed yet\s+hint: .*--include-needs/);
    const first = await project.ok("up -s dev --yes --include-needs");
    assert.match(first.stdout, /not known until other resources are deployed/);
    assert.deepEqual(unitEvents(first), ["api started", "api ok", "uploader started", "uploader ok"]);
    assert.equal((await project.configMap("api")).data.greeting, "out{{ put }}-canary");
    const environment = (await host.run(`cat /proc/${await mainPid(host, "uploader")}/environ`)).split("\0");
    assert.ok(environment.includes("DB=db.internal") && environment.includes("PASSWORD=out{{ put }}-canary"));

    writeFiles(project.dir, { "index.ts": `${program(2, 3)}\nnew Database("extra", 5);` });
    const second = await project.ok("up -s dev --yes");
    assert.match(second.stdout, /\+ +replicas: 3/);
    assert.deepEqual(unitEvents(second), ["api started", "api ok"]);
    assert.match(first.text + second.text + project.stored(), /app:db\.internal/);
    assert.doesNotMatch(first.text + second.text + project.stored(), /-canary/);

    await project.ok("down -s dev --yes");
    assert.deepEqual(await project.revisions(), []);
    assert.deepEqual(await sizes(project), [1]);
  });

  test("a Platform beside other resources gets the CLI's plan and selection", async () => {
    const project = new Project(cluster).stack({
      releases: { "a@NS": {}, "b@NS": { needs: { releases: { "a@NS": { optional: true } } } } },
    });
    addPulumiProgram(project.dir, `${THEIRS}\nnew Database("db", 1);\nnew Platform("platform");\n`);
    await project.ok("up --yes b");
    assert.deepEqual(await project.revisions(), ["b.v1"]);
    assert.deepEqual(await sizes(project), []);
    const bare = await project.pulumi("up --yes --skip-preview");
    assert.equal(bare.code, 0, bare.text);

    await project.stack({ releases: { "a@NS": {} } }).ok("up --yes --prune");
    assert.deepEqual(await project.revisions(), ["a.v1"]);
    assert.deepEqual(await sizes(project), [1]);
  });
});
