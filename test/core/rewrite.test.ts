import assert from "node:assert/strict";
import { chmodSync, chownSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { encryptVault } from "../../src/ansible/vault/cipher.ts";
import { writeContents } from "../../src/ansible/vault/files.ts";
import { rewriteFiles } from "../../src/core/files.ts";
import { renderGoTemplate } from "../../src/gotemplate/index.ts";
import { tempProject } from "../support/project.ts";

test("a rewritten file keeps its owner, group and mode, and only plain text from a vault becomes private", async () => {
  const root = tempProject({ file: "" });
  const file = join(root, "file");
  if (process.getuid() === 0) chownSync(file, 1234, 4321);
  chmodSync(file, 0o664);
  const access = () => [statSync(file).uid, statSync(file).gid, statSync(file).mode & 0o777];
  const [uid, gid] = access();
  writeContents([{ file, bytes: Buffer.from(encryptVault("a: 1", "password")) }]);
  assert.deepEqual(access(), [uid, gid, 0o664]);
  await renderGoTemplate('[[ file.Write "file" "new" ]]', { baseDir: root });
  assert.deepEqual([readFileSync(file, "utf8"), ...access()], ["new", uid, gid, 0o664]);
  writeContents([{ file, bytes: Buffer.from("a: 1") }]);
  assert.deepEqual(access(), [uid, gid, 0o600]);
});

test("if one of several files cannot be written, none is replaced", () => {
  const root = tempProject({ a: "old" });
  const files = ["a", "a/b"].map((name) => ({ path: join(root, name), content: "new", mode: 0o600 }));
  assert.throws(() => rewriteFiles(files));
  assert.deepEqual([readdirSync(root), readFileSync(join(root, "a"), "utf8")], [["a"], "old"]);
});
