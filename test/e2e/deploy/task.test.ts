import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { needsCommandPlugin } from "../../support/pulumi.ts";
import { Project } from "./project.ts";

describe("tasks, on the command provider", needsCommandPlugin(), () => {
  test("a task runs again when its command, a trigger or a need changes, or when it failed, and at no other time", async () => {
    const project = new Project(undefined, { "work/log": "" });
    const stack = ({ first = "echo a >> log", trigger = "1", labels = {} } = {}) => ({
      tasks: {
        a: { run: first, dir: "work", labels },
        b: {
          run: "echo b$WHO >> work/log",
          needs: { tasks: { a: {} } },
          triggers: [trigger],
          environment: { WHO: "secret:-canary" },
        },
      },
    });
    const log = () => readFileSync(join(project.dir, "work/log"), "utf8").trim().replaceAll("\n", " ");
    const run = await project.stack(stack()).ok("up --yes");
    assert.doesNotMatch(run.text + project.stored(), /-canary/);
    await project.stack(stack({ labels: { team: "db" } })).ok("up --yes");
    assert.equal(log(), "a b-canary");
    await project.stack(stack({ trigger: "2" })).ok("up --yes");
    assert.equal(log(), "a b-canary b-canary");

    project.stack(stack({ trigger: "2", first: "echo A >> log; [ $(grep -c A log) -gt 1 ]" }));
    await project.fails("up --yes", /^skipped +task b +because task a failed/m);
    await project.ok("up --yes");
    assert.equal(log(), "a b-canary b-canary A A b-canary");
  });

  test("a task whose last run failed runs again when it is put back, and forgetting it runs nothing", async () => {
    const project = new Project(undefined);
    const stack = (version) => ({ tasks: { a: { run: `echo ${version} >>log; [ ${version} = 1 ]` } } });
    await project.stack(stack(1)).ok("up --yes");
    await project.stack(stack(2)).fails("up --yes", /^failed +task a/m);
    await project.stack(stack(1)).ok("up --yes");
    assert.deepEqual(await project.actions(), {});
    await project.ok("forget a --yes");
    assert.doesNotMatch(
      readFileSync(join(project.dir, ".specwave/state/.pulumi/stacks/specwave/dev.json"), "utf8"),
      /local:Command/,
    );
    assert.equal(readFileSync(join(project.dir, "log"), "utf8"), "1\n2\n1\n");
  });

  test("a task on a host gets its variables exactly, as root through sudo", needsHost, async (t) => {
    const host = await startHost({ name: "web1" });
    t.after(() => host.stop());
    const value = 'it\'s "$HOME" `id`\nline é';
    const inventory = `${host.inventoryLine.replace("ansible_user=root", "ansible_user=deploy")} ansible_become=true\n`;
    const project = new Project(undefined, { "hosts.ini": inventory }).stack({
      services: { inventory: "hosts.ini" },
      tasks: {
        a: {
          host: "web1",
          dir: "/root",
          run: 'cat; printf %s "$VALUE" > seen',
          environment: { VALUE: `secret:${value}` },
        },
      },
    });
    await project.ok("up --yes");
    assert.equal(await host.run("cat /root/seen"), value);
    assert.doesNotMatch(project.stored(), /`id`/);
  });
});
