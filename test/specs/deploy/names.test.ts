import assert from "node:assert/strict";
import { test } from "node:test";
import { sshCommand } from "../../../src/model/ssh.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { handlerContext, plannedFile, plannedService } from "../../support/services.ts";

const describeService = (name, options) =>
  serviceHandler.renderSnapshot(plannedService(name, [{ name: "web1" }], options), undefined, handlerContext());

test("an address comes after the end of ssh's options, and the user's options before our defaults", () => {
  const argv = sshCommand({ type: "ssh", address: "-V", sshArgs: ["-o", "ConnectTimeout=1"], become: false });
  assert.deepEqual(argv.slice(-2), ["--", "-V"]);
  assert.ok(argv.indexOf("ConnectTimeout=1") < argv.indexOf("ConnectTimeout=10"));
});

test("a package's name cannot be an option, a file, a pattern or an order to remove", async () => {
  for (const name of ["-y", "libc6-", "./x.deb", "x.rpm", "a b", "a*", "~i", "a=1", "$(id)", ""]) {
    await assert.rejects(describeService("api", { packages: [{ name }] }), /is not a package's name/);
  }
  await assert.rejects(describeService("api", { packages: [{ name: "a", version: "1 b" }] }), /is not a version of a/);
  const view = await describeService("api", { packages: [{ name: "g++:amd64", version: "4:12.2~rc1-3*" }] });
  assert.match(view.deploy, /^package g\+\+:amd64 4:12.2~rc1-3\*$/m);
});

test("a service's name cannot leave its folder, nor match other units", async () => {
  for (const name of ["..", "a/b", "-a", "a*", ""])
    await assert.rejects(describeService(name), /is not a service's name/);
});

test("a file's path is absolute and plain, and all faults are given at once", async () => {
  const files = ["etc/a", "/etc/../a", "/etc/a/", "/"].map((path) => plannedFile(path, ""));
  await assert.rejects(describeService("api", { files }), ({ problems }) => problems.length === 4);
});
