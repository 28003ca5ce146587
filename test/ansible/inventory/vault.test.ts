import assert from "node:assert/strict";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { findTool } from "../../../scripts/tools/find.ts";
import { loadConfig } from "../../../src/ansible/config.ts";
import { loadInventory } from "../../../src/ansible/inventory/load.ts";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { VaultPasswordError } from "../../../src/ansible/vault/errors.ts";
import { Keyring, openKeyring } from "../../../src/ansible/vault/keyring.ts";
import { SpecwaveError } from "../../../src/core/errors.ts";
import { exec } from "../../../src/core/exec.ts";
import { redact } from "../../../src/core/redact.ts";
import { parseYaml } from "../../../src/core/yaml/load.ts";
import { specwave, tempProject } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";

const PASSWORD = "throwaway";
const SEALED = encryptVault("the plaintext", PASSWORD);
const keyringOf = (password) => new Keyring([{ label: "default", read: () => password }]);
const read = (root, name) => readFileSync(join(root, name), "utf8");
const vault = (root, args, options?) => specwave(root, ["vault", ...args.split(" ")], options);

function keyringIn(files, options = {}, env = {}) {
  const root = tempProject(files);
  for (const name of Object.keys(files).filter((each) => each.endsWith(".sh"))) chmodSync(join(root, name), 0o755);
  return openKeyring(loadConfig(root, { HOME: root, ...env }), options).then((keyring) => ({ root, keyring }));
}

test("passwords come from flags, the environment and ansible.cfg", async () => {
  const files = { pw: ` ${PASSWORD}\r\n`, other: "not this one" };
  for (const [more, options, env] of [
    [{}, { vaultPasswordFile: ["other", "pw"] }, {}],
    [{}, { vaultId: ["prod@pw"] }, {}],
    [{}, {}, { ANSIBLE_VAULT_PASSWORD_FILE: "~/pw" }],
    [{}, {}, { ANSIBLE_VAULT_IDENTITY_LIST: "a@missing, b@pw" }],
    [{ "ansible.cfg": "[defaults]\nvault_identity_list = a@other, b@pw\n" }, {}, {}],
  ]) {
    const { keyring } = await keyringIn({ ...files, ...more }, options, env);
    assert.equal(keyring.decrypt(SEALED), "the plaintext");
  }
});

test("a password script runs once, and only when something is decrypted", async () => {
  const script = `#!/bin/sh\necho "$@" >>calls\necho ${PASSWORD}\n`;
  const { root, keyring } = await keyringIn({ "pw-client.sh": script, calls: "" }, { vaultId: ["prod@pw-client.sh"] });
  assert.equal(read(root, "calls"), "");
  await keyring.deriveAhead([SEALED, "not a vault"]);
  assert.equal(keyring.decrypt(SEALED) + keyring.decrypt(encryptVault("!", PASSWORD)), "the plaintext!");
  assert.equal(read(root, "calls"), "--vault-id prod\n");
});

test("an inventory's encrypted files have their keys derived together, before any is opened", async (t) => {
  const sealed = (name) => encryptVault(`${name}: 1`, PASSWORD);
  const root = tempProject({
    hosts: "a\nb\n",
    "group_vars/all/plain.yml": "plain: 1",
    "group_vars/all/vault.yml": sealed("all"),
    "host_vars/a.yml": sealed("a"),
    "host_vars/b.yml": "b: 1",
  });
  const keyring = keyringOf(PASSWORD);
  const { mock } = t.mock.method(keyring, "decryptBytes");
  const openedBefore = [];
  t.mock.method(keyring, "deriveAhead", async () => void openedBefore.push(mock.callCount()));
  const inventory = await loadInventory({ root, sources: ["hosts"], keyring });
  assert.deepEqual(openedBefore, [0, 0]);
  const names = (host) => inventory.layersOf(host).flatMap(({ data }) => [...data.keys()]);
  assert.deepEqual([names("a"), names("b")].map(String), ["plain,all,a", "plain,all,b"]);
  await assert.rejects(loadInventory({ root, sources: ["hosts"], keyring: keyringOf("wrong") }), VaultPasswordError);
});

test("a missing or wrong password is its own kind of error, and damaged data is not", async () => {
  const { keyring } = await keyringIn({ "pw.sh": "#!/bin/sh\nexit 3\n" }, { vaultPasswordFile: ["pw.sh", "gone"] });
  assert.throws(() => keyring.decrypt(SEALED), /pw\.sh ended with status 3\n.*gone: it does not exist/);
  for (const each of [keyring, new Keyring(), keyringOf("wrong")])
    assert.throws(() => each.decrypt(SEALED), VaultPasswordError);
  assert.throws(
    () => keyringOf(PASSWORD).decrypt(SEALED.slice(0, -9)),
    (error) => error instanceof SpecwaveError && !(error instanceof VaultPasswordError),
  );
});

test("with vault_id_match, only a vault's own id is tried", async () => {
  const { keyring } = await keyringIn({ pw: PASSWORD }, { vaultId: ["dev@pw"] }, { ANSIBLE_VAULT_ID_MATCH: "true" });
  assert.equal(keyring.decrypt(encryptVault("a", PASSWORD, "dev")), "a");
  assert.throws(() => keyring.decrypt(encryptVault("a", PASSWORD, "prod")), /no vault password "prod"/);
});

test("a decrypted value is masked in logs", () => {
  keyringOf(PASSWORD).decrypt(encryptVault("correct horse", PASSWORD));
  assert.equal(redact("it said correct horse"), "it said [secret]");
});

describe("with the real ansible-vault", requires("ansible-2.16/ansible-vault", "ansible-2.20/ansible-vault"), () => {
  const samples = fc.sample(fc.uint8Array({ maxLength: 200, size: "max" }), { seed: 1, numRuns: 12 });
  const files = Object.fromEntries(
    [new Uint8Array(), ...samples].map((bytes, index) => [`f${index}`, Buffer.from(bytes)]),
  );
  const names = Object.keys(files);
  for (const [release, id] of [
    ["2.16", "pw"],
    ["2.20", "prod@pw"],
  ]) {
    test(`any bytes round-trip both ways through ${release}`, async () => {
      const root = tempProject({ ...files, pw: "пароль é\n" });
      const ours = (action) => specwave(root, ["vault", action, "--vault-id", id, ...names]);
      const theirs = (action) =>
        exec(findTool(`ansible-${release}/ansible-vault`), [action, "--vault-id", id, ...names], {
          cwd: root,
          env: { LC_ALL: "C.UTF-8" },
        });
      for (const [encrypter, decrypter] of [
        [ours, theirs],
        [theirs, ours],
      ]) {
        assert.equal((await encrypter("encrypt")).code, 0);
        assert.equal(
          read(root, "f1").split("\n")[0],
          id === "pw" ? "$ANSIBLE_VAULT;1.1;AES256" : "$ANSIBLE_VAULT;1.2;AES256;prod",
        );
        assert.equal((await decrypter("decrypt")).code, 0);
        for (const name of names) assert.deepEqual(readFileSync(join(root, name)), files[name]);
      }
    });
  }
});

test("when one file cannot be converted, none is changed", async () => {
  const files = { pw: PASSWORD, good: SEALED, other: encryptVault("x", "another"), plain: "text" };
  const root = tempProject(files);
  for (const args of [
    "decrypt good other",
    "rekey good other --new-vault-id pw",
    "encrypt plain good",
    "encrypt plain gone",
  ]) {
    const { code, stderr } = await vault(root, `${args} --vault-password-file pw`);
    assert.equal(code, 1);
    assert.match(stderr, /other: cannot decrypt|good: this is already encrypted|cannot read gone/);
    assert.deepEqual(Object.fromEntries(readdirSync(root).map((name) => [name, read(root, name)])), files);
  }
});

test("rekey follows a link and keeps the mode, and decrypt makes the file private", async () => {
  const root = tempProject({ old: PASSWORD, new: "another", file: SEALED });
  symlinkSync("file", join(root, "link"));
  chmodSync(join(root, "file"), 0o664);
  await vault(root, "rekey link --vault-id old --new-vault-id prod@new");
  assert.match(read(root, "file"), /^\$ANSIBLE_VAULT;1\.2;AES256;prod\n/);
  assert.equal(statSync(join(root, "file")).mode & 0o777, 0o664);
  await vault(root, "decrypt link --vault-id new", { env: { SPECWAVE_OUTPUT: "plan" } });
  assert.equal(read(root, "file"), "the plaintext");
  assert.equal(statSync(join(root, "file")).mode & 0o777, 0o600);
  assert.ok(lstatSync(join(root, "link")).isSymbolicLink());
});

test("view prints a vault and leaves it encrypted, with a password that it asks for", async () => {
  const root = tempProject({ file: SEALED });
  assert.equal((await vault(root, "view file -J", { input: `${PASSWORD}\n` })).stdout, "the plaintext");
  assert.equal(read(root, "file"), SEALED);
});

test("encrypt-string prints YAML, for arguments and for standard input", async () => {
  const root = tempProject({ pw: PASSWORD });
  const { stdout } = await vault(root, "encrypt_string one -n a --stdin-name b --vault-id pw", { input: "two\n" });
  const values = [...parseYaml(stdout)].map(([name, value]) => [name, keyringOf(PASSWORD).decrypt(value.ciphertext)]);
  assert.deepEqual(values, [
    ["a", "one"],
    ["b", "two\n"],
  ]);
});

test("encrypting with several passwords needs a choice", async () => {
  const root = tempProject({ a: "first", b: "second" });
  assert.match(
    (await vault(root, "encrypt --vault-id a@a --vault-id b@b", { input: "x" })).stderr,
    /--encrypt-vault-id/,
  );
  const { stdout } = await vault(root, "encrypt --vault-id a@a --vault-id b@b --encrypt-vault-id b", { input: "x" });
  assert.equal(keyringOf("second").decrypt(stdout), "x");
});
