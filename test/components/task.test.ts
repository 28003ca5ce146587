import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { Task } from "../../src/components/index.ts";
import { isWrappedSecret, unwrapSecret } from "../../src/model/resource.ts";
import { tempProject } from "../support/project.ts";

// On Pulumi's mocks, since the command provider's plugin is not everywhere. test/e2e/deploy runs the real one.

const root = tempProject({ "Pulumi.yaml": "name: shop\n", "hosts.ini": "here ansible_connection=local\n" });
process.chdir(root);

const registered = new Map();
await pulumi.runtime.setMocks({
  call: () => ({}),
  newResource({ type, name, inputs }) {
    registered.set(`${type} ${name}`, inputs);
    return { id: name, state: { ...inputs, __digest: `digest of ${name}` } };
  },
});

async function inputsOf(resource) {
  for (let tries = 0; tries < 600 && !registered.has(resource); tries++) await sleep(100);
  return registered.get(resource);
}

test("a task is a command that runs again when its digest, which takes in its needs', changes", async () => {
  new Task("smoke", { run: "./smoke.sh", dir: "checks", needs: { tasks: { migrate: {} } } });
  new Task("migrate", { run: "./migrate.sh" });
  const { create, dir, triggers } = await inputsOf("command:local:Command smoke");
  assert.deepEqual({ create, dir, triggers }, { create: "./smoke.sh", dir: "checks", triggers: ["digest of smoke"] });
  assert.deepEqual((await inputsOf("specwave:unit:Task smoke")).after, { "task:migrate": "digest of migrate" });
});

test("a secret Output reaches the command as a secret, and its output is then not logged", async () => {
  new Task("seed", {
    run: "./seed.sh",
    environment: { USER: pulumi.output("app"), PASSWORD: pulumi.secret("hunter22") },
  });
  const { environment, logging } = await inputsOf("command:local:Command seed");
  assert.ok(isWrappedSecret(environment));
  assert.deepEqual(unwrapSecret(environment), { USER: "app", PASSWORD: "hunter22" });
  assert.equal(logging, "none");
});

test("a task that is given a secret prints nothing, unless specwave is there to mask it", async () => {
  new Task("loud", { run: 'echo "$PASSWORD"; exit 3', environment: { PASSWORD: pulumi.secret("hunter22") } });
  const { create } = await inputsOf("command:local:Command loud");
  const run = (env) =>
    spawnSync("/bin/sh", ["-c", create], { env: { PASSWORD: "hunter22", ...env }, encoding: "utf8" });
  assert.deepEqual([run().status, run().stdout], [3, ""]);
  assert.equal(run({ SPECWAVE_MASKS_OUTPUT: "true" }).stdout, "hunter22\n");
});

test("on a host, variables travel on standard input, and arrive exactly", async () => {
  const value = 'it\'s "$HOME" `id`\n%n é';
  new Task("remote", {
    run: 'cat; printf %s "$VALUE"',
    host: "here",
    inventory: "hosts.ini",
    environment: { VALUE: value },
  });
  const { create, stdin } = await inputsOf("command:local:Command remote");
  assert.ok(isWrappedSecret(stdin));
  assert.doesNotMatch(create, /HOME/);
  assert.equal(execFileSync("sh", ["-c", create], { input: unwrapSecret(stdin), encoding: "utf8" }), value);
});
