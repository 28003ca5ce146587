import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { encryptVault, parseEnvelope, tryDecrypt } from "../../src/ansible/vault/cipher.ts";
import { specwave, tempProject } from "../support/project.ts";

const STORED = encryptVault("a: 1\n", "prod-pw", "prod");

/** Edits a vault with a shell script as the editor. No text may be left in the temporary folder. */
async function edit(script, file = "vault.yml") {
  const root = tempProject({
    "vault.yml": STORED,
    "plain.yml": "a: 1\n",
    dev: "dev-pw",
    prod: "prod-pw",
    "editor.sh": script,
  });
  chmodSync(join(root, "vault.yml"), 0o640);
  const env = { EDITOR: "sh editor.sh", ANSIBLE_EDITOR: undefined, TMPDIR: tempProject() };
  const result = await specwave(root, ["vault", "edit", file, "--vault-id", "dev@dev", "--vault-id", "prod@prod"], {
    env,
  });
  assert.deepEqual(
    readdirSync(env.TMPDIR).filter((name) => name.startsWith("specwave")),
    [],
  );
  return { ...result, root, read: (name = file) => readFileSync(join(root, name), "utf8") };
}

const opened = (vault) => String(tryDecrypt(parseEnvelope(vault), Buffer.from("prod-pw")));

test("an edit keeps the vault's password, id and mode, and its text is private meanwhile", async () => {
  const { code, root, read } = await edit('ls -ld "$1" "${1%/*}" | cut -c 1-10 >>"$1"; cp "$1" "$1~"');
  assert.deepEqual([code, opened(read())], [0, "a: 1\ndrwx------\n-rw-------\n"]);
  assert.deepEqual([parseEnvelope(read()).label, statSync(join(root, "vault.yml")).mode & 0o777], ["prod", 0o640]);
});

test("with no change, a failed editor or a signal, the file keeps its bytes", async () => {
  for (const [script, expected] of [
    ["true", 0],
    ['echo b >"$1"; exit 1', 1],
    ['echo b >"$1"; kill $PPID; exec sleep 20', 1],
  ]) {
    const { code, read } = await edit(script);
    assert.deepEqual([code, read()], [expected, STORED], script);
  }
});

test("a file that someone else changed meanwhile stays, and the edit is kept beside it", async () => {
  const { code, stderr, read } = await edit('echo b >"$1"; echo theirs >vault.yml');
  assert.deepEqual([code, read(), opened(read("vault.yml.edited"))], [1, "theirs\n", "b\n"]);
  assert.match(stderr, /was changed while you edited it/);
});

test("a file that is no vault is refused", async () => {
  assert.match((await edit("true", "plain.yml")).stderr, /plain.yml: this is not vault data/);
});
