import assert from "node:assert/strict";
import { chmodSync, lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import localeGen from "../../src/playbooks/modules/locale_gen.ts";
import { playProject, withStandIns } from "./support.ts";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA";

test("an edit keeps the bytes, the lines and the mode that it was not asked to change", async () => {
  const project = playProject(
    `
    - known_hosts: { name: a.test, state: absent, path: known }
    - cron: { name: new, job: /bin/true, user: root, cron_file: "{{ playbook_dir }}/tab" }
    - apt_repository: { repo: "deb file:/made-up stable main", filename: "{{ playbook_dir }}/own", update_cache: false }
    - ini_file: { path: link.ini, section: s, option: a, value: b }
    - file: { path: current, src: real.ini, state: link }`,
    { "real.ini": "[s]\n", "own.list": "# mine\n", "current.specwave": "mine" },
  );
  const path = (name) => join(project.root, name);
  const staying = `# caf\xe9\n@cert-authority *.test ${KEY}\n@revoked a.test ${KEY}\n*.test,!a.test ${KEY}\n`;
  writeFileSync(path("known"), `${staying}a.test ${KEY}\n`, "latin1");
  writeFileSync(path("tab"), "# caf\xe9\n", "latin1");
  chmodSync(path("real.ini"), 0o600);
  symlinkSync("real.ini", path("link.ini"));
  assert.match((await project.play("-l a")).stdout, /changed=5/);
  assert.equal(readFileSync(path("known"), "latin1"), staying);
  assert.equal(readFileSync(path("tab"), "latin1"), "# caf\xe9\n#Ansible: new\n* * * * * root /bin/true\n");
  assert.equal(project.read("own.list"), "# mine\ndeb file:/made-up stable main\n");
  assert.equal(lstatSync(path("link.ini")).mode, 0o100600);
  assert.equal(project.read("current.specwave"), "mine");
});

test("what would be passed over, or be read as an order, fails its task", async () => {
  const tasks = [
    'apt: { name: "made-up-" }',
    "pip: { name: --upgrade }",
    "modprobe: { name: made_up, params: -r }",
    'cron: { name: A, env: true, job: "1\\n* * * * * x", cron_file: "{{ playbook_dir }}/out" }',
    "copy: { content: x, dest: out, checksum: abc }",
    "copy: { src: site.yml, remote_src: true, dest: out, checksum: abc }",
    "shell: touch out, delegate_to: \"{{ '' }}\"",
  ];
  const project = withStandIns(tasks.map((task) => `\n    - { ${task}, ignore_errors: true }`).join(""), [
    "apt-get",
    "pip3",
    "modprobe",
  ]);
  assert.match((await project.play("-l a")).stdout, /changed=0 .* ignored=7/);
  assert.deepEqual([project.read("notes"), project.read("out")], [undefined, undefined]);
});

test("package takes its manager's defaults, and an install purges nothing", async () => {
  const project = withStandIns(
    "\n    - package: { name: made-up, use: apt }",
    ["apt-get", "dpkg-query"],
    "  module_defaults: { apt: { install_recommends: false, purge: true } }\n",
  );
  assert.equal((await project.play("-l a")).code, 0);
  assert.match(project.read("notes"), /Install-Recommends=false install made-up$/m);
});

test("a URL's password is masked, and a lack in one item does not lift no_log from the next", async () => {
  const project = playProject(`
    - get_url: { url: "file://me:canary-one@/nowhere", dest: out }
      ignore_errors: true
    - apt_repository: { repo: "deb https://me:canary-two@made-up.invalid/ a b", filename: "{{ playbook_dir }}/own" }
    - action: "{{ item }} msg=canary-three"
      loop: [pacman, fail]
      no_log: true`);
  const { text } = await project.play("-l a -C -D -v");
  assert.match(text, /\+deb https:\/\/me:\[secret\]@.*lacks the module pacman.*censored/s);
  assert.doesNotMatch(text, /canary/);
});

test("set_stats is refused where its stats would have to be printed", async () => {
  const project = playProject("\n    - set_stats: { data: { a: 1 } }", {
    "ansible.cfg": "[defaults]\ninventory = hosts.ini\nshow_custom_stats = true\n",
  });
  const { code, stderr } = await project.play();
  assert.equal(code, 4);
  assert.match(stderr, /site\.yml:4.*lacks show_custom_stats/);
});

test("locale_gen tells of a missing locale in a preview, and like Ansible not in other check modes", async () => {
  async function changes(isPreview) {
    const commands = [];
    const host = {
      look: async (path) => ({ path, content: Buffer.from("") }),
      read: async () => "de_DE.UTF-8 UTF-8\n",
      output: async () => "C\n",
      write: async () => {},
      change: async (command) => commands.push(command),
    };
    await localeGen.run({ args: { name: ["de_DE.UTF-8"], state: "present" }, host, check: true, task: { isPreview } });
    return commands;
  }
  assert.deepEqual([await changes(true), await changes(false)], [[["locale-gen"]], []]);
});
