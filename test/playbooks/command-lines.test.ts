// Each program here is a stand-in that notes its command line, and what it was given some other way.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withStandIns } from "./support.ts";

const SECRET = "  vars: { ansible_become_password: canary-secret }\n";
const PASSWORD = "{{ ansible_become_password }}";

test("a secret reaches Python in its environment, and is refused to a program that has only its command line", async () => {
  const project = withStandIns(
    `
    - { shell: "print('${PASSWORD}')", args: { executable: python3 } }
    - { shell: "echo plain", args: { executable: fish } }
    - { shell: "echo ${PASSWORD}", args: { executable: fish }, ignore_errors: true }
    - { raw: "echo ${PASSWORD}", args: { executable: fish }, ignore_errors: true }`,
    ["python3", "fish"],
    SECRET,
    'echo "$SPECWAVE_COMMAND" >>other',
  );
  const { stdout } = await project.play("-l a");
  assert.match(stdout, /fish takes it only on its command line.*changed=2 .* ignored=2/s);
  assert.match(project.read("notes"), /^-c exec\(.*\)\n-c echo plain\n$/);
  assert.match(project.read("other"), /print\('canary-secret'\)/);
});

test("pip gets logins from a netrc file, a proxy from its environment and other secret URLs from a file", async () => {
  const project = withStandIns(
    `
    - pip:
        name: [plain, "a @ https://files.invalid/${PASSWORD}/a.whl", "git+https://token-canary@git.invalid/b.git"]
        extra_args: --index-url=https://me:canary%40index@index.invalid/simple --proxy http://me:canary-proxy@proxy.invalid`,
    ["pip3"],
    SECRET,
    '[ "$1" = list ] || { for last; do :; done; cat "$NETRC" "$last"; echo; echo "$https_proxy $GIT_CONFIG_KEY_0"; } >other',
  );
  const { code, text } = await project.play("-l a");
  assert.equal(code, 0, text);
  assert.match(project.read("notes"), /^install plain -r \S+$/m);
  assert.deepEqual(project.read("other").trim().split("\n").slice(-5), [
    "machine index.invalid login me password canary@index",
    "--index-url https://index.invalid/simple",
    "a @ https://files.invalid/canary-secret/a.whl",
    "git+https://git.invalid/b.git",
    "http://me:canary-proxy@proxy.invalid http.https://git.invalid.extraHeader",
  ]);
});

test("mount gets its options from a table, and sysctl a secret value from its input", async () => {
  const project = withStandIns(
    `
    - mount: { path: share, src: //files.invalid/x, fstype: cifs, opts: "user=me,password=canary one", state: ephemeral }
    - mount: { path: /proc, opts: "key=${PASSWORD}", state: remounted, fstab: none }
    - sysctl: { name: made.up, value: "${PASSWORD}", sysctl_file: conf, sysctl_set: true, reload: false }`,
    ["mount", "sysctl"],
    SECRET,
    'cat >>other; while [ $# != 0 ]; do [ "$1" != -T ] || cat "$2" >>other; shift; done',
  );
  const { code, text } = await project.play("-l a -v -D");
  assert.equal(code, 0, text);
  assert.doesNotMatch(text + project.read("notes"), /canary/);
  assert.match(
    project.read("other"),
    /share cifs user=me,password=canary\\040one 0 0\n\S+ \/proc proc \S+,key=canary-secret 0 0\nmade\.up=canary-secret\n$/,
  );
});

test("a URL's password that a program would take only on its command line fails the task", async () => {
  const tasks = [
    'dnf: { name: "https://me:canary@files.invalid/a.rpm" }',
    'git: { repo: "ftp://me:canary@git.invalid/a", dest: out }',
    'apt_key: { id: "12345678", keyserver: "hkp://me:canary@keys.invalid" }',
    'pip: { name: "svn+ssh://me:canary@svn.invalid/a" }',
  ];
  const project = withStandIns(tasks.map((task) => `\n    - { ${task}, ignore_errors: true }`).join(""), [
    "dnf",
    "rpm",
    "git",
    "apt-key",
    "pip3",
  ]);
  const { text } = await project.play("-l a");
  assert.equal(text.match(/^fatal.*would be on the command line/gm).length, 4);
  assert.doesNotMatch(text + project.read("notes"), /canary/);
});
