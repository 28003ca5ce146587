import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { publishRpm } from "../../../scripts/rig/host-packages.ts";
import { playProject } from "../../playbooks/support.ts";
import { needsHost } from "../../support/hosts.ts";
import { startHosts, stopHosts } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

describe("playbooks over ssh", { ...needsHost, ...requires("sudo") }, () => {
  let hosts;
  before(async () => (hosts = await startHosts(2)));
  after(() => stopHosts(hosts));
  const on = (tasks, vars = "") =>
    playProject(tasks, { "hosts.ini": hosts.map((host) => `${host.inventoryLine} ${vars}\n`).join("") });

  test("sudo gets its password once, over one connection, and a wrong one fails the task", async () => {
    await hosts[0].run(
      "useradd -m -s /bin/sh asks && echo asks:canary-sudo | chpasswd && echo 'asks ALL=(ALL) ALL' >/etc/sudoers.d/asks",
    );
    const project = on(
      `
    - { shell: 'echo "$(id -un) $SSH_CONNECTION"', register: first }
    - { shell: id -un; cat, become: true, register: as_root }
    - { command: id -un, become: true, become_user: deploy, register: as_deploy }
    - { shell: 'echo "$(id -un) $SSH_CONNECTION"', register: last }
    - assert: { that: [first.stdout == last.stdout, as_root.stdout == 'root', as_deploy.stdout == 'deploy'] }`,
      "ansible_user=asks",
    );
    const right = await project.play("-l web1 -v -K", { input: "canary-sudo\n" });
    assert.equal(right.code, 0, right.text);
    const wrong = await project.play("-l web1 -e ansible_become_password=canary-wrong");
    assert.equal(wrong.code, 2);
    assert.match(wrong.stdout, /cannot become another user: the password is wrong/);
    assert.match((await project.play("-l web1")).stdout, /cannot become another user: sudo: a password is required/);
    assert.doesNotMatch(right.text + wrong.text, /canary/);
  });

  test("a password logs in, and su becomes another user", async () => {
    await hosts[1].run(
      "useradd -m -s /bin/sh typed && echo typed:canary-ssh | chpasswd && sed -i '/^PasswordAuth/s/no/yes/' /etc/ssh/sshd_config",
    );
    const typed = on(
      "\n    - command: id -un",
      "ansible_user=typed ansible_password=canary-ssh ansible_ssh_extra_args=-oPubkeyAuthentication=no",
    );
    assert.match((await typed.play("-l web2 -v")).stdout, /"stdout": "typed"/);
    const other = on("\n    - { command: id -un, become: true, become_method: su, become_user: deploy }");
    assert.match((await other.play("-l web2 -v")).stdout, /"stdout": "deploy"/);
  });

  test("a host that drops out in a task is unreachable, and the others go on", async () => {
    const { code, stdout } = await on(`
    - shell: systemctl kill "$(basename "$(grep -o 'sshd@.*' /proc/self/cgroup | head -n 1)")"; sleep 5
      when: inventory_hostname == 'web1'
    - ping:`).play();
    assert.equal(code, 4);
    assert.match(stdout, /^web1 +: ok=0 +changed=0 +unreachable=1 .*\nweb2 +: ok=1 /m);
  });

  test("a host whose key is unknown is sent nothing", async () => {
    const { code, stdout } = await on(
      "\n    - ping:",
      "ansible_ssh_common_args='-F /dev/null -o UserKnownHostsFile=/dev/null'",
    ).play("-l web1");
    assert.equal(code, 4);
    assert.match(stdout, /Host key verification failed/);
  });

  test(
    "dnf installs, upgrades and removes, and predicts each",
    requires("dnf", "rpmbuild", "createrepo_c"),
    async () => {
      const publish = (version) =>
        publishRpm(hosts[1], { name: "tool", version, files: { "/usr/bin/tool": `#!/bin/sh\necho ${version}\n` } });
      const project = on('\n    - package: { name: tool, state: "{{ state }}", update_cache: true }');
      const changes = async (flags) => {
        const { code, stdout } = await project.play(`-l web2 ${flags}`);
        assert.equal(code, 0, stdout);
        return /changed=1/.test(stdout);
      };
      await publish("1.0");
      assert.deepEqual([await changes("-C -e state=present"), await changes("-e state=present")], [true, true]);
      await publish("2.0");
      assert.deepEqual(
        [await changes("-e state=present"), await changes("-e state=latest"), await changes("-e state=latest")],
        [false, true, false],
      );
      assert.equal(await hosts[1].run("tool"), "2.0\n");
      assert.deepEqual([await changes("-e state=absent"), await changes("-e state=absent")], [true, false]);
    },
  );
});
