import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { readRecord } from "../../../src/pulumi/provider/record.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, writeFiles } from "../../support/project.ts";
import { pulumi } from "../../support/pulumi.ts";
import { accessTo, Program } from "./program.ts";
import { mainPid, needsCluster, useCluster } from "./project.ts";

describe("examples/pulumi", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  before(async () => {
    host = await startHost({ name: "worker1" });
  });
  after(() => host?.stop());

  test("one `pulumi up` deploys to a cluster and a host that other resources give", async () => {
    const project = new Program(cluster);
    cpSync(join(ROOT, "examples"), project.dir, {
      recursive: true,
      filter: (path) => /examples($|\/(pulumi|charts))/.test(path),
    });
    project.dir = join(project.dir, "pulumi");
    mkdirSync(join(project.dir, "node_modules"));
    symlinkSync(ROOT, join(project.dir, "node_modules", "specwave"));
    for (const name of ["@pulumi", "tsx"])
      symlinkSync(join(ROOT, "node_modules", name), join(project.dir, "node_modules", name));
    const program = readFileSync(join(project.dir, "index.ts"), "utf8").replace("api@shop", `api@${project.namespace}`);
    writeFiles(project.dir, { "index.ts": program, "package.json": '{"type":"module"}', "no-cluster": "{}" });
    // The program's kubeconfig is the only way to the cluster.
    project.env.KUBECONFIG = join(project.dir, "no-cluster");

    const { address, port, privateKey, hostKey } = accessTo(host);
    const kubeconfig = readFileSync(cluster.kubeconfig, "utf8");
    const configure = async (...pairs) => {
      const { code, stderr } = await pulumi(project.dir, ["config", "set-all", "--stack", "dev", ...pairs]);
      assert.equal(code, 0, stderr);
    };
    await project.bare("stack init");
    const plain = [`ip=${address}`, `sshPort=${port}`, `hostKey=${hostKey}`].flatMap((pair) => ["--plaintext", pair]);
    await configure(...plain, "--secret", `kubeconfig=${kubeconfig}`, "--secret", `privateKey=${privateKey}`);

    const experimental = { PULUMI_EXPERIMENTAL: "true" };
    const preview = await project.bare("preview --diff --save-plan plan.json", experimental);
    assert.match(preview.text, /Deployment\/NS\/api\n(.*\n)*?\s*\+ +replicas: 2\n/);
    assert.match(preview.text, /\+ +WORKER: \[unknown\]\n/);
    assert.match(
      preview.text,
      /\/etc\/worker\/environment\n(.*\n)*?\s*\+LISTEN="?\[unknown\]:9000"?\n\s*\+API_NAMESPACE="?NS/,
    );
    assert.match(preview.text, /its cluster is not known yet; rendered by helm template/);

    const update = await project.bare("up --yes --skip-preview --plan plan.json", experimental);
    const deployment = await cluster.api.call("GET", `/apis/apps/v1/namespaces/${project.namespace}/deployments/api`);
    assert.deepEqual(await project.outputs(""), { deploymentId: deployment.metadata.uid, revision: 1 });
    assert.equal((await project.configMap("api")).data.WORKER, "127.0.0.1:9000");
    const pid = await mainPid(host, "worker");
    assert.ok((await host.run(`cat /proc/${pid}/environ`)).split("\0").includes("LISTEN=127.0.0.1:9000"));

    // The state alone leads to both.
    const status = await project.ok("status");
    assert.match(status.text, /release api@NS +deployed.*\n(.*\n)*service worker +deployed/);

    await configure("--secret", `kubeconfig=${kubeconfig}\n# new credentials\n`);
    assert.doesNotMatch((await project.bare("up --yes --skip-preview")).text, /~ +specwave:/);
    assert.deepEqual([await project.revisions(), await mainPid(host, "worker")], [["api.v1"], pid]);
    const { resources } = JSON.parse((await project.bare("stack export --show-secrets")).stdout).deployment;
    const { outputs, inputs } = resources.find(({ type }) => type === "specwave:unit:Release");
    assert.match(readRecord(outputs, inputs).cluster.kubeconfig, /# new credentials/);

    const seen =
      preview.text + update.text + status.text + project.stored() + readFileSync(join(project.dir, "plan.json"));
    const credentials = kubeconfig.match(/(?<=(token|client-key-data)"?: ?"?)[\w.+/=-]{8,}/g);
    assert.ok(credentials);
    for (const hidden of [privateKey.split("\n")[2], ...credentials]) assert.ok(!seen.includes(hidden));

    await project.bare("destroy --yes --skip-preview");
    assert.deepEqual(await project.revisions(), []);
    assert.notEqual((await host.tryRun("systemctl is-active worker")).stdout, "active\n");
  });
});
