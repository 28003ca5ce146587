import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLUSTER_TOOLS } from "../../../scripts/rig/cluster.ts";
import { startHost } from "../../../scripts/rig/host.ts";
import { joinCluster } from "../../../scripts/rig/shared-cluster.ts";
import { needsHost } from "../../support/hosts.ts";
import { specwave, tempProject, writeFiles } from "../../support/project.ts";
import { CHART } from "../../support/stacks.ts";
import { requires } from "../../support/tools.ts";

async function doctor(root, args = [], env = {}) {
  const { code, stdout } = await specwave(root, ["doctor", "--json", ...args], { env });
  const { findings } = JSON.parse(stdout);
  return { code, about: (subject) => findings.find((finding) => finding.subject === subject) };
}

const RELEASES = { ...CHART, "stacks/prod.yml": "releases: { api: { chart: { name: ./chart } } }" };
const SERVICES = {
  "stacks/prod.yml": "services: { inventory: hosts, specs: api.yml }",
  "api.yml": "service: { group: all }",
};

test("a missing or old program fails only if the project needs it, and each has a fix", async () => {
  const bin = tempProject({ helm: "#!/bin/sh\necho v3.19.0+g3d8990f\n" });
  chmodSync(join(bin, "helm"), 0o755);
  const { code, about } = await doctor(tempProject(RELEASES), [], { PATH: bin });
  assert.equal(code, 1);
  assert.deepEqual(
    ["pulumi", "helm", "ssh", "cluster"].map((subject) => about(subject).status),
    ["failed", "failed", "warning", "failed"],
  );
  assert.equal(about("helm").detail, "3.19.0 is older than 4.1.1");
  assert.match(about("cluster").fix, /KUBECONFIG/);
});

test("ansible-playbook is optional, and looked for only where a service has roles", async () => {
  const env = { PATH: tempProject() };
  const roles = { "api.yml": "service: { group: all, deploy: { roles: [tune] } }", "roles/tune/tasks/main.yml": "[]" };
  const about = async (files) => (await doctor(tempProject({ ...SERVICES, hosts: "web1\n", ...files }), [], env)).about;
  assert.equal((await about(roles))("ansible-playbook").status, "warning");
  assert.equal((await about({}))("ansible-playbook"), undefined);
});

test(
  "a cluster passes with its credentials, and fails with others",
  requires("pulumi", "helm", ...CLUSTER_TOOLS),
  async (t) => {
    const cluster = await joinCluster();
    t.after(cluster.stop);
    const root = tempProject({
      ...RELEASES,
      wrong: readFileSync(cluster.kubeconfig, "utf8").replace(cluster.token, "wrong"),
    });
    const good = await doctor(root, ["--kube-config", cluster.kubeconfig]);
    assert.deepEqual([good.code, good.about("cluster").status], [0, "ok"]);
    assert.equal((await doctor(root, ["--kube-config", "wrong"])).about("cluster").status, "failed");
  },
);

test("--hosts logs in to each host, and says what to do about an unknown key", needsHost, async (t) => {
  const host = await startHost({ name: "web1" });
  t.after(host.stop);
  const root = tempProject({ ...SERVICES, hosts: host.inventoryLine });
  assert.match((await doctor(root, ["--hosts"])).about("host web1").detail, /^systemd \d+/);
  writeFiles("/", { [host.knownHostsFile]: "" });
  assert.match((await doctor(root, ["--hosts"])).about("host web1").fix, /known_hosts/);
});

test("a wrong vault password is found by building the stack", async () => {
  const root = tempProject({ ...SERVICES, hosts: "web1", right: "one", wrong: "two", "group_vars/all.yml": "a: 1" });
  await specwave(root, ["vault", "encrypt", "--vault-password-file", "right", "group_vars/all.yml"]);
  assert.equal((await doctor(root, ["--vault-password-file", "right"])).about("stack prod").status, "ok");
  const { status, detail, fix } = (await doctor(root, ["--vault-password-file", "wrong"])).about("stack prod");
  assert.deepEqual([status, /password/.test(detail), Boolean(fix)], ["failed", true, true]);
});
