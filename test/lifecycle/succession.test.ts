import assert from "node:assert/strict";
import { test } from "node:test";
import { Successions } from "../../src/lifecycle/succession.ts";
import { machineOf } from "../../src/model/ssh.ts";

const service = (id, hosts, renamedFrom?) => ({
  kind: "service",
  id,
  renamedFrom,
  hosts: hosts.map((name) => ({ name })),
});

test("a rename removes only from the hosts that the new name lacks, and waits for those that --limit leaves out", () => {
  const successions = new Successions();
  successions.note(service("gateway", ["web1"], "api"));
  const old = { kind: "service", id: "blue", realId: "api" };
  const { unit, action, removals, waits } = successions.changeOf(old, ["web1", "web2"], {});
  assert.deepEqual([unit, action, removals, waits], ["service:blue", "rename", ["host web2"], undefined]);
  assert.equal(successions.changeOf(old, ["web1", "web2"], { limit: ["web1"] }).waits, "--limit leaves out web2");
  assert.equal(successions.handedOver({ kind: "release", id: "api" }), undefined);
});

test("a service cannot take over one that stays, whichever a program declares first", () => {
  const units = [service("api", []), service("gateway", [], "api")];
  for (const [first, second] of [units, units.toReversed()]) {
    const successions = new Successions();
    successions.note(first);
    assert.throws(() => successions.note(second), /renamed from service api, which is still in the stack/);
  }
});

test("a new Pulumi name takes a service over only on the same machine", () => {
  const at = (address) => ({ type: "ssh", address, sshArgs: [] });
  const successions = new Successions();
  successions.note({
    kind: "service",
    id: "api",
    hosts: [{ name: "vm", connection: at("eu") }],
    program: { name: "api-eu" },
  });
  const old = (address) => ({
    kind: "service",
    id: "old",
    realId: "api",
    machines: new Map([["vm", machineOf(at(address))]]),
  });
  assert.deepEqual(successions.changeOf(old("eu"), ["vm"], {}).reasons, ["it is now service api-eu"]);
  assert.equal(successions.handedOver(old("us")), undefined);
});
