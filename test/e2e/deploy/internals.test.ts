// Holds Pulumi to what src/pulumi/internals.ts assumes. `.ci/run` runs it on the oldest Pulumi, `.ci/full` on the newest.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { ABSENT_TARGET, MESSAGES, NO_TARGET, stackPaths } from "../../../src/pulumi/internals.ts";
import { writeFiles } from "../../support/project.ts";
import { addPulumiProgram, PULUMI } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";
import { Project } from "./project.ts";

const SERVICE = { inventory: "hosts.ini", specs: [{ name: "api", group: "web" }] };

describe("what Pulumi does not promise", requires(PULUMI), () => {
  const hosts = "[web]\nw1.invalid ansible_ssh_common_args='-o ProxyCommand=false'\n";
  const project = new Project(undefined, { "hosts.ini": hosts }).stack({ services: SERVICE });
  const paths = stackPaths(join(project.dir, ".specwave/state"), "specwave", "dev");
  const said = async (line, env) => (await project.pulumi(line, env)).text;
  before(() => addPulumiProgram(project.dir));

  test("an attached provider and a program in our process deploy, and the state is where we look for it", async () => {
    assert.match(await said("stack export"), MESSAGES.noStack);
    await project.ok("up --yes --skip-unreachable");
    assert.match(await said("stack init"), MESSAGES.stackExists);
    assert.ok(existsSync(paths.state));
    assert.ok(readdirSync(paths.history).some((name) => name.endsWith(".checkpoint.json")));
  });

  test("a preview of the project's own program streams its steps", async () => {
    const program = 'import { Platform } from "specwave/pulumi";\nexport const urn = new Platform("platform").urn;\n';
    writeFiles(project.dir, { "stacks/index.ts": program });
    assert.deepEqual(await project.actions(), { "service:api": "update" });
  });

  test("the plugin ends with the run, and Pulumi does not call that premature", async () => {
    const { code, text } = await project.pulumi("preview");
    assert.equal(code, 0, text);
    assert.doesNotMatch(text, /prematurely/);
  });

  test("a passphrase that is wrong or missing is said in known words", async () => {
    const exporting = "stack export --show-secrets";
    assert.match(await said(exporting, { PULUMI_CONFIG_PASSPHRASE: "other" }), MESSAGES.wrongPassphrase);
    assert.match(await said(exporting, { PULUMI_CONFIG_PASSPHRASE: undefined }), MESSAGES.noPassphrase);
  });

  test("a refresh of nothing succeeds, and one of an absent resource takes the lock", async () => {
    assert.equal((await project.pulumi(`refresh --yes --skip-preview --target=${NO_TARGET}`)).code, 0);
    assert.match(await said(`refresh --yes --target=${ABSENT_TARGET}`), MESSAGES.lockWasTaken);
    const lock = { pid: 1, username: "ci", hostname: "runner", timestamp: "2026-01-02T03:04:05Z" };
    writeFiles(paths.locks, { "other.json": JSON.stringify(lock) });
    const text = await said(`refresh --yes --target=${ABSENT_TARGET}`);
    assert.match(text, MESSAGES.locked);
    assert.deepEqual([...text.matchAll(MESSAGES.lockHolder)][0].slice(1), ["ci@runner", "1", lock.timestamp]);
    await project.ok("unlock --yes");
  });

  test("a state with a lost parent, and one that is cut short, are refused in known words", async () => {
    const text = readFileSync(paths.state, "utf8");
    writeFileSync(paths.state, text.replace(/("parent": *"[^"]*)::platform"/, '$1::lost"'));
    assert.match(await said("refresh --yes"), MESSAGES.damaged);
    writeFileSync(paths.state, text.slice(0, 50));
    assert.match(await said("stack export"), MESSAGES.damaged);
  });
});
