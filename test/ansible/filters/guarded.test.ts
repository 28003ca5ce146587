import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createEngine } from "../../../src/ansible/index.ts";
import { tempProject } from "../../support/project.ts";
import { failure, masked } from "../templates/support.ts";

function engineAllowing(...allowLookups) {
  const baseDir = tempProject();
  return { baseDir, engine: createEngine({ baseDir, allowLookups }) };
}

test("pipe, lines and password do nothing unless allowed, by whatever name they are called", () => {
  const { baseDir, engine } = engineAllowing();
  for (const name of ["pipe", "lines", "password", "ansible.builtin.pipe", "ansible.legacy.password"]) {
    assert.match(failure(() => engine.render(`{{ lookup('${name}', 'touch made') }}`)).message, /allow_lookups/);
  }
  assert.deepEqual(readdirSync(baseDir), []);
});

test("errors='ignore' does not hide that a lookup is not allowed", () => {
  const { engine } = engineAllowing();
  assert.match(failure(() => engine.render("{{ lookup('pipe', 'true', errors='ignore') }}")).message, /allow_lookups/);
});

test("allowing one lookup does not allow another", () => {
  const { engine } = engineAllowing("lines");
  assert.equal(engine.render("{{ query('lines', 'echo a; echo; echo b') | join('|') }}"), "a||b");
  failure(() => engine.render("{{ lookup('pipe', 'true') }}"));
});

test("pipe runs in the project's root, trims the end, and reports a failure", () => {
  const { baseDir, engine } = engineAllowing("pipe");
  assert.equal(engine.render("[{{ lookup('pipe', 'echo \" $(pwd) \"') }}]"), `[ ${baseDir}]`);
  assert.match(failure(() => engine.render("{{ lookup('pipe', 'exit 3') }}")).message, /ended with status 3/);
});

test("a seeded password is the one that Ansible makes", () => {
  const { baseDir, engine } = engineAllowing("password");
  const password = (args) => engine.render(`{{ lookup('password', ${args}) }}`);
  assert.equal(password("'/dev/null', seed='s'"), "96RaapZT_wr0ez2_092i");
  assert.equal(password("'/dev/null length=8 chars=digits,,abc seed=s'"), "66a4b,9,");
  assert.equal(password("'/dev/null', seed='s', chars=['punctuation', 'hexdigits'], length=12"), "0~f\\C!b!*`]3");
  assert.deepEqual(readdirSync(baseDir), []);
});

test("a password and its salt are kept in a private file, and read back", () => {
  const { baseDir, engine } = engineAllowing("password");
  const plain = engine.render("{{ lookup('password', 'credentials/db') }}");
  const hash = engine.render("{{ lookup('password', 'credentials/db', encrypt='md5_crypt') }}");
  const path = join(baseDir, "credentials/db");
  assert.equal(readFileSync(path, "utf8"), `${plain} salt=${hash.split("$")[2]}\n`);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.equal(engine.render("{{ lookup('password', 'credentials/db encrypt=md5_crypt') }}"), hash);
  assert.equal(engine.render("{{ lookup('password', 'credentials/db', length=5) }}"), plain);
});

test("a password, and what unvault gives, are secret", () => {
  assert.equal(masked("a={{ lookup('password', '/dev/null') }}", "", { allowLookups: ["password"] }), "a=***");
  assert.equal(masked("a={{ 'text' | vault('pw') | unvault('pw') }}", ""), "a=***");
});
