import assert from "node:assert/strict";
import { test } from "node:test";
import { createEngine } from "../../../src/ansible/index.ts";

test("bcrypt agrees with Python's bcrypt package, and repairs a salt's last character as passlib does", () => {
  const hash = (args) => createEngine().render(`{{ ${args} }}`);
  assert.equal(
    hash("'é' | password_hash('blowfish', 'abcdefghijklmnopqrstuu', rounds=5, ident='2y')"),
    "$2y$05$abcdefghijklmnopqrstuuKu1GLRsz4r8jvuCir5ziTflSNo/OKtK",
  );
  assert.equal(
    hash("'a' | password_hash('bcrypt', '1234567890123456789012', rounds=4)"),
    "$2b$04$123456789012345678901uX4g8WLtxnpaVgZOTaWQCgb7xoZw9DFK",
  );
});
