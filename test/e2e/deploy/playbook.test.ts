import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { writeFiles } from "../../support/project.ts";
import { PULUMI } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";
import { accessTo, Program } from "./program.ts";
import { mainPid, Project } from "./project.ts";

const FILES = {
  "hosts.ini": "here ansible_connection=local\n",
  "group_vars/all.yml": "word: one\nunread: 1\n",
  "site.yml": "- { hosts: all, gather_facts: false, roles: [motd] }\n",
  "roles/motd/templates/motd.j2": "{{ word }}\n",
  "roles/motd/tasks/main.yml": `- { name: write it, template: { src: motd.j2, dest: out } }
- { name: count, shell: "echo {{ token }} >>runs", check_mode: false }
- { name: fail, fail: , when: word == 'bad' and not ansible_check_mode }
`,
};

describe("playbooks in the graph", requires(PULUMI), () => {
  test("a playbook runs when check mode shows a change, when what it reads changes or after a failure, and at no other time", async () => {
    const project = new Project(undefined, FILES);
    const runs = () =>
      existsSync(join(project.dir, "runs"))
        ? readFileSync(join(project.dir, "runs"), "utf8").split("\n").length - 1
        : 0;
    const edit = (files) => writeFiles(project.dir, files);
    project.stack({
      services: { inventory: "hosts.ini" },
      tasks: { base: { playbook: "site.yml", vars: { token: "secret:canary-token" } } },
    });
    const first = await project.ok("diff");
    assert.match(
      first.text,
      /out on here.*\+ ?one.*cannot predict: "motd : count" on here|cannot predict: "motd : count" on here.*out on here.*\+ ?one/s,
    );
    assert.equal(runs(), 0);
    const applied = await project.ok("up --yes");
    assert.doesNotMatch(first.text + applied.text + project.stored(), /canary/);

    edit({ "group_vars/all.yml": "word: one\nunread: 2\n", "roles/motd/README.md": "more" });
    assert.match((await project.ok("up --yes")).text, /cannot predict/);
    assert.equal(runs(), 1);

    edit({ out: "by hand\n" });
    assert.match((await project.ok("up --yes")).text, /- ?by hand/);
    edit({ "roles/motd/tasks/main.yml": FILES["roles/motd/tasks/main.yml"].replace(">>", ">> ") });
    assert.match((await project.ok("up --yes")).text, /\+ ?roles\/motd\/tasks\/main\.yml/);
    assert.equal(runs(), 3);

    edit({ "group_vars/all.yml": "word: bad\n" });
    await project.fails("up --yes", /main\.yml:3:\d+: .*here: "motd : fail" failed/);
    assert.deepEqual(Object.values(await project.actions()), ["update"]);
    edit({ "roles/motd/tasks/main.yml": "- pacman: { name: x }\n" });
    await project.fails("diff", /specwave lacks the module pacman/);
    await project.ok("down --yes");
    assert.equal(runs(), 4);
  });

  test("the component previews under bare pulumi, on hosts that are given as values", needsHost, async (t) => {
    const host = await startHost({ name: "web1" });
    t.after(() => host.stop());
    const body = `import { Playbook } from "specwave/pulumi";
      new Playbook("base", { playbook: "site.yml", hosts: { web1: ${JSON.stringify(accessTo(host))} }, vars: { token: pulumi.secret("canary-token") } });`;
    const program = await Program.create(undefined, body, FILES);
    assert.match((await program.bare("preview")).text, /cannot predict: "motd : count" on web1.*out on web1\s+\+one/s);
    const applied = await program.bare("up --yes");
    assert.equal(await host.run("cat /root/out /root/runs"), "one\ncanary-token\n");
    await program.bare("preview --expect-no-changes");
    await host.run("echo by hand >/root/out");
    assert.match((await program.bare("preview")).text, /-by hand\s+\+one/);
    assert.doesNotMatch(applied.text + program.stored(), /canary/);
  });

  test(
    "a service's roles see `service` and the stack's variables, and an edit inside one is a change",
    needsHost,
    async (t) => {
      const host = await startHost({ name: "web1" });
      t.after(() => host.stop());
      const role = (text) => ({
        "roles/geo/tasks/main.yml": `- shell: echo ${text} {{ service.name }} {{ region }} >>/tmp/roled\n- { pacman: { name: x }, when: false }\n`,
      });
      const spec = (more) => ({
        "specs/api.yml": `service: { name: api, group: all, exec: { start: /bin/sleep infinity }, deploy: { roles: [geo], probe: { stable: 0 }${more} } }`,
      });
      const project = new Project(undefined, {
        "hosts.ini": host.inventoryLine,
        "vars.yml": "region: eu",
        ...role("one"),
        ...spec(""),
      });
      project.stack({ services: { inventory: "hosts.ini", specs: "specs/*.yml", vars: ["vars.yml"] } });
      assert.doesNotMatch((await project.ok("up --yes")).text, /ansible-playbook/);
      const pid = await mainPid(host, "api");
      writeFiles(project.dir, spec(", serial: 2"));
      await project.ok("up --yes");
      assert.equal(await mainPid(host, "api"), pid);

      writeFiles(project.dir, role("two"));
      assert.match(
        (await project.ok("up --yes")).text,
        /what its roles read has changed: roles\/geo\/tasks\/main\.yml/,
      );
      writeFiles(project.dir, { "vars.yml": "region: us" });
      assert.match(
        (await project.ok("up --yes")).text,
        /restarts web1.*the variable region|the variable region.*restarts web1/s,
      );
      assert.equal(await host.run("cat /tmp/roled"), "one api eu\ntwo api eu\ntwo api us\n");
      assert.deepEqual(await project.actions(), {});

      writeFiles(project.dir, { "roles/geo/tasks/main.yml": "- own:\n", "roles/geo/library/own.py": "" });
      assert.match(
        (await project.ok("diff")).text,
        /its roles go to ansible-playbook.*the module own is not in TypeScript/,
      );
    },
  );
});
