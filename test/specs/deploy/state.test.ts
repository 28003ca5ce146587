import assert from "node:assert/strict";
import { test } from "node:test";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { handlerContext, plannedService } from "../../support/services.ts";

// As a real apply wrote it. If a change to specwave breaks this, every deployed service would show as changed.
const FORMAT_1 = {
  format: 1,
  name: "api",
  serial: 1,
  autoRollback: true,
  wanted: "3d67e70553110ecc2f7a5624df11ccfab7f5dbe2439b99c571a1c8bd7c084113",
  revision: {
    number: 1,
    rollout: "3d67e70553110ecc2f7a5624df11ccfab7f5dbe2439b99c571a1c8bd7c084113",
  },
  hosts: [
    {
      name: "web1",
      connection: {
        type: "ssh",
        address: "127.0.0.1",
        sshArgs: [],
        become: false,
      },
      applied: "a7dce8820838dcdf08cea8987891e736",
      has: "service",
    },
  ],
};

test("a state of the first format is still up to date, whatever the order of the plan's keys", async () => {
  const service = plannedService("api", FORMAT_1.hosts);
  const reverseKeys = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  for (const plan of [service, JSON.parse(JSON.stringify(service, reverseKeys))]) {
    const context = handlerContext();
    const [rollout] = await serviceHandler.digestInputs(plan, context);
    assert.equal(context.fingerprint(rollout), FORMAT_1.wanted);
    assert.deepEqual(await serviceHandler.pendingWork(plan, FORMAT_1, context), []);
  }
});

test("a host that was forgotten, and is still in the inventory, is pending", async () => {
  const service = plannedService("api", FORMAT_1.hosts);
  assert.deepEqual(await serviceHandler.pendingWork(service, { ...FORMAT_1, hosts: [] }, handlerContext()), [
    "web1: pending",
  ]);
});
