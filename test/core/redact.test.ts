import assert from "node:assert/strict";
import { test } from "node:test";
import { redact, rememberSecret } from "../../src/core/redact.ts";

const PASSWORD = "k7qzw3xv9jm2hp5r";

test("what a program prints is masked in base64 too, wherever in the encoded text the secret starts", () => {
  rememberSecret(PASSWORD);
  for (const before of ["", "u", "u:", "me:"]) {
    assert.match(redact(`Basic ${btoa(`${before}${PASSWORD}\n`)} sent`), /^Basic \w{0,4}\[secret\] sent$/);
  }
});
