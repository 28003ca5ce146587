import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { invokeProvider } from "../../src/components/invoke.ts";

const CANCELLED = 1;

test("a call that the engine cuts off fails the program, with no stack trace", async () => {
  await pulumi.runtime.setMocks({
    newResource: ({ name, inputs }) => ({ id: name, state: inputs }),
    call() {
      throw Object.assign(new Error("context canceled"), { code: CANCELLED });
    },
  });
  await assert.rejects(invokeProvider("specwave:index:failure", {}), (error) => {
    assert.ok(pulumi.RunError.isInstance(error));
    assert.equal(error.stack, "Resource monitor is terminating");
    return true;
  });
});
