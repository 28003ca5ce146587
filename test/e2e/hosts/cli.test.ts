import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec, shellQuote } from "../../../src/core/exec.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, specwave, tempProject, writeFiles } from "../../support/project.ts";
import { addPulumiProgram, pulumi, pulumiPath } from "../../support/pulumi.ts";
import { environmentOf, pidOf, pidsOf, startHosts, stopHosts, versionsOn } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

const STACK = "services: { inventory: hosts.ini, specs: specs/*.yml }\n";
const inventoryOf = (hosts, vars = "") => `[web]\n${hosts.map((host) => `${host.inventoryLine} ${vars}\n`).join("")}`;
const spec = (name, fields) =>
  JSON.stringify({
    service: {
      name,
      group: "web",
      exec: { start: "/bin/sleep infinity" },
      deploy: { probe: { stable: 0 } },
      ...fields,
    },
  });

/** A project, and a way to run specwave in it that gives all it printed and checks its exit code. */
function project(files) {
  const root = tempProject({ "stacks/prod.yml": STACK, ...files });
  async function run(line, expected = 0) {
    const { code, stdout, stderr } = await specwave(root, line.split(" "), { env: { PATH: pulumiPath() } });
    assert.equal(code, expected, `specwave ${line}:\n${stdout}${stderr}`);
    return stdout + stderr;
  }
  return { root, run, write: (more) => writeFiles(root, more) };
}

const ANSIBLE = "ansible-2.20/ansible-playbook";

describe("services through the command line", { ...needsHost, ...requires("pulumi", "sudo", ANSIBLE) }, () => {
  let hosts;
  before(async () => (hosts = await startHosts(2)));
  after(() => stopHosts(hosts));

  test("a service is deployed, edited, repaired, moved off a host and taken down", async () => {
    const odd = "a \"b\" 'c'\n$HOME %n `id` \\ é日";
    const at = (V) => ({
      "specs/api.yml": spec("api", { environments: { V, ID: "{{ inventory_hostname }}", ODD: odd } }),
    });
    const { run, write } = project({ "hosts.ini": inventoryOf(hosts), ...at("1") });
    await run("up --yes");
    assert.equal((await environmentOf(hosts[1], "api")).ODD, odd);

    write(at("2"));
    const changed = (await run("diff --detailed-exitcode", 2)).split("\n").filter((line) => /^\s*[-+] /.test(line));
    assert.deepEqual(
      changed.map((line) => line.replace(/\s|"/g, "")),
      ["-V=1", "+V=2"],
    );
    await run("up --yes --limit web2");
    assert.deepEqual(await versionsOn(hosts, "api"), ["1", "2"]);
    assert.match(await run("diff --detailed-exitcode", 2), /web1: pending/);
    await run("up --yes");
    const pids = await pidsOf(hosts, "api");

    write({ "hosts.ini": inventoryOf(hosts, "ansible_user=deploy ansible_become=true") });
    await run("up --yes");
    await run("diff --refresh --detailed-exitcode");
    assert.deepEqual(await pidsOf(hosts, "api"), pids);

    await hosts[0].run("echo Nice=5 >>/etc/systemd/system/api.service");
    assert.match(await run("diff --refresh --detailed-exitcode", 2), /- ?\[web1\] Nice=5/);
    await run("up --refresh --yes");
    assert.doesNotMatch(await hosts[0].run("cat /etc/systemd/system/api.service"), /Nice=5/);

    write({ "hosts.ini": inventoryOf([hosts[0]]) });
    assert.match(await run("up --yes", 1), /web2.*--prune/s);
    assert.equal(await pidOf(hosts[1], "api"), pids[1]);
    await run("up --yes --prune");
    assert.equal(await pidOf(hosts[1], "api"), 0);
    await run("down --yes");
    assert.equal(await pidOf(hosts[0], "api"), 0);
  });

  test("under bare pulumi, a rename waits while the old name is held, and then hands the host over", async () => {
    const [host] = hosts;
    const { root, run, write } = project({ "hosts.ini": inventoryOf([host]), "specs/x.yml": spec("former") });
    addPulumiProgram(root);
    await run("up --yes");
    await run("hold former --reason incident");
    const pid = await pidOf(host, "former");
    write({ "specs/x.yml": spec("latter", { renamed_from: "former" }) });
    async function up() {
      const { code, stdout, stderr } = await pulumi(root, ["up", "--yes", "--skip-preview", "--stack", "prod"]);
      assert.equal(code, 0, stdout + stderr);
      return stdout + stderr;
    }
    assert.match(await up(), /service latter: its change waits, as it is held.*incident/);
    assert.deepEqual([await pidOf(host, "former"), await pidOf(host, "latter")], [pid, 0]);

    await run("unhold former");
    await up();
    assert.deepEqual([await pidOf(host, "former"), (await pidOf(host, "latter")) > 0], [0, true]);
    assert.match(await run("diff --detailed-exitcode"), /no changes, 1 unchanged/);
  });

  test("a rename in a program of the user's own waits for a hold, and needs --prune to drop an instance", async () => {
    const [host] = hosts;
    const root = tempProject({ "hosts.ini": inventoryOf([host]) });
    const program = (name, more) => `import { Service } from "specwave/pulumi";
new Service("${name}", { inventory: "hosts.ini", group: "web", exec: { start: "/bin/sleep infinity" }, ${more} });`;
    const run = (line) => specwave(root, [...line.split(" "), "-s", "prod"], { env: { PATH: pulumiPath() } });
    addPulumiProgram(root, program("mine", "instances: { a: {}, b: {} }"), "index.ts");
    for (const line of ["up --yes", "hold mine --reason incident"]) assert.equal((await run(line)).code, 0);
    const pid = await pidOf(host, "mine@b");
    writeFiles(root, { "index.ts": program("ours", 'renamed_from: "mine", instances: { a: {} }') });
    const { stdout, stderr } = await run("up --yes");
    assert.match(stdout + stderr, /held +service ours +it is held/);
    await run("unhold mine");
    assert.match((await run("up --yes")).stderr, /--prune/);
    assert.deepEqual([await pidOf(host, "mine@b"), await pidOf(host, "ours@a")], [pid, 0]);
    const pruned = await run("up --yes --prune");
    assert.equal(pruned.code, 0, pruned.stdout + pruned.stderr);
    assert.deepEqual([await pidOf(host, "mine@b"), (await pidOf(host, "ours@a")) > 0], [0, true]);
  });

  test("what Ansible deployed from the same templates is adopted with no restart", async () => {
    const tasks = [
      { user: { name: "shop", system: true } },
      { file: { path: "/etc/shop", state: "directory" } },
      { template: { src: "environment.j2", dest: "/etc/shop/environment", mode: "0600" } },
      { template: { src: "unit.j2", dest: "/etc/systemd/system/shop.service" } },
      { systemd: { name: "shop", state: "started", enabled: true, daemon_reload: true } },
    ];
    const templates = { environment: "templates/environment.j2", unit: "templates/unit.j2" };
    const { root, run, write } = project({
      "stacks/prod.yml": JSON.stringify({ services: { inventory: "hosts.ini", specs: "specs/*.yml", templates } }),
      "hosts.ini": inventoryOf(hosts, "ansible_python_interpreter=/usr/bin/python3"),
      "ansible.cfg": "[defaults]\nlocal_tmp = .tmp\n[ssh_connection]\nssh_args = -C\npipelining = true\n",
      "site.yml": JSON.stringify([{ hosts: "web", gather_facts: false, tasks }]),
      "specs/shop.yml": spec("shop"),
      [templates.environment]: "{% for peer in groups.web %}\nPEER_{{ loop.index }}={{ peer | upper }}\n{% endfor %}\n",
      [templates.unit]:
        "[Service]\nUser=shop\nEnvironmentFile=/etc/shop/environment\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n",
    });
    const played = await exec(findTool(ANSIBLE), ["-i", "hosts.ini", "site.yml"], {
      cwd: root,
      env: { ANSIBLE_HOME: root },
    });
    assert.equal(played.code, 0, played.stdout + played.stderr);
    const pids = await pidsOf(hosts, "shop");

    await hosts[1].run("cp /etc/shop/environment /tmp/kept; echo EXTRA=1 >>/etc/shop/environment");
    assert.match(await run("up --yes", 1), /--adopt/);
    await hosts[1].run("cp /tmp/kept /etc/shop/environment");
    await run("up --yes");
    assert.deepEqual(await pidsOf(hosts, "shop"), pids);

    write({ [templates.environment]: "V=2\n" });
    await run("up --yes");
    assert.deepEqual(await versionsOn(hosts, "shop"), ["2", "2"]);
  });

  test("`ansible_connection: local` deploys to the machine that specwave runs on", async () => {
    const host = await startHost({ name: "inside", share: [ROOT] });
    try {
      await host.write("/srv/project/stacks/prod.yml", STACK);
      await host.write("/srv/project/hosts.ini", "[web]\nhere ansible_connection=local\n");
      await host.write("/srv/project/specs/near.yml", spec("near", { environments: { V: "1" } }));
      const command = [process.execPath, `${ROOT}/bin/specwave.js`, "up", "--yes"].map(shellQuote).join(" ");
      await host.run(`systemctl stop sshd.socket; cd /srv/project
        export PATH=${shellQuote(pulumiPath())} PULUMI_HOME=/srv/pulumi PULUMI_CONFIG_PASSPHRASE=x PULUMI_SKIP_UPDATE_CHECK=true
        ${command}`);
      assert.deepEqual(await versionsOn([host], "near"), ["1"]);
    } finally {
      await host.stop();
    }
  });
});
