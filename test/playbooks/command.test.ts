import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { encryptVault } from "../../src/ansible/vault/cipher.ts";
import { playProject } from "./support.ts";

const vault = (text) => encryptVault(Buffer.from(text), Buffer.from("open"));
const inline = (text) => `!vault |\n${vault(text).replace(/^(?=.)/gm, "  ")}`;

test("all that is lacking and sure to run is listed by file and line, and nothing is changed", async () => {
  const project = playProject(
    `
    - file: { path: made, state: touch }
    - pacman: { name: x }
    - file: { path: x, colour: red }
    - include_tasks: more.yml
    - { zypper: { name: x }, when: false }
    - { apk: { name: x }, tags: never }`,
    { "more.yml": "- user: { name: x, local: true }\n- own: {}\n", "library/own.py": "" },
  );
  const { code, stderr } = await project.play();
  assert.equal(code, 4);
  assert.deepEqual(stderr.match(/^error: [^:]+:\d+/gm), [
    "error: site.yml:5",
    "error: site.yml:6",
    "error: more.yml:1",
    "error: more.yml:2",
  ]);
  assert.equal(project.read("made"), undefined);
  assert.match(
    (await project.play("--support")).stdout,
    /^4 things that would stop.*^2 things that would fail.*zypper.*apk/ms,
  );
});

test("a lack under a condition fails only the host that reaches it, and no keyword passes over it", async () => {
  const project = playProject(`
    - block:
        - { pacman: { name: x }, when: inventory_hostname == 'a', ignore_errors: true, failed_when: false }
      rescue: [debug: ]
      always: [shell: "echo {{ inventory_hostname }} >>always"]
    - shell: echo {{ inventory_hostname }} >>after`);
  const { code, stdout } = await project.play();
  assert.equal(code, 2);
  assert.match(stdout, /site\.yml:5:\d+: specwave lacks the module pacman/);
  assert.match(stdout, /^a +: ok=1 .* failed=1 +skipped=0 +rescued=0 +ignored=0/m);
  assert.deepEqual([project.read("always"), project.read("after")], ["a\nb\n", "b\n"]);
});

test("a module in library/ gets converted arguments, and check mode and a diff without asking", async () => {
  const project = playProject("\n    - { motd: path=motd lines=2 token=canary-token, run_once: true }", {
    "library/motd.ts": `import { defineModule } from "specwave/playbooks";
      import { z } from "zod";
      export default defineModule({
        args: z.object({ path: z.string(), lines: z.number(), token: z.string(), word: z.string().default("hi") }),
        secrets: ["token"],
        async run({ args, host }) {
          await host.write(args.path, \`\${args.word}\\n\`.repeat(args.lines), { mode: "0600" });
          return { user: (await host.output(["echo", args.token])).trim() };
        },
      });`,
  });
  const preview = await project.play("-C -D -v");
  assert.match(preview.stdout, /\+hi\n\+hi\nchanged: \[a\] => .*"user": "\[secret\]"/);
  assert.equal(project.read("motd"), undefined);
  assert.match((await project.play()).stdout, /changed=1/);
  assert.match((await project.play()).stdout, /changed=0/);
  assert.equal(project.read("motd"), "hi\nhi\n");
});

test("a module that does not compile, or exports none, is named", async () => {
  for (const [text, message] of [
    ["export default {", /library\/own\.ts:1/],
    ["export default 1", /exports no module/],
  ]) {
    const { code, stderr } = await playProject("\n    - own:", { "library/own.ts": text }).play();
    assert.equal(code, 4);
    assert.match(stderr, message);
  }
});

test("without no_log, a secret is in no result, label, name, diff, error or command line", async () => {
  const project = playProject(
    `
    - name: with {{ password }}
      debug: { msg: "url://u:{{ password }}@h {{ pin }} {{ password | upper }} {{ password | b64encode }}" }
    - set_fact: { kept: "{{ password | reverse }}" }
    - debug: { var: kept }
    - debug: { var: "hostvars[inventory_hostname]" }
    - { debug: { msg: "{{ item.name }}" }, loop: [{ name: shown, key: "{{ password }}" }] }
    - shell: 'echo {{ password }} {{ pin }}; cat /proc/$$/cmdline >cmdline; exit 1'
      environment: { TOKEN: "{{ password }}" }
      register: out
      ignore_errors: true
    - debug: { var: out.stdout }
    - { command: "cat {{ phrase }}", ignore_errors: true }
    - template: { src: conf.j2, dest: conf }
    - copy: { src: sealed, dest: plain }
    - { file: { path: "/{{ password }}/x", state: file }, ignore_errors: true }
    - { debug: { msg: "{{ password | int(base=1) + nope }}" }, ignore_errors: true }`,
    {
      pass: "open",
      "group_vars/all.yml": `password: ${inline("canary-new")}\npin: ${inline("q7z")}\nphrase: ${inline("canary-one canary-two")}`,
      "conf.j2": "user=me\nlogin {{ password }}\n",
      conf: "user=me\nlogin canary-old\n",
      sealed: vault("canary-file\nq9\n"),
      plain: "canary-earlier\n",
    },
  );
  const { code, text } = await project.play("-vv -D -l a --vault-password-file pass --metrics m.prom");
  assert.equal(code, 0, text);
  assert.doesNotMatch(text + project.read("m.prom") + project.read("cmdline"), /canary|yranac|Y2FuYXJ5|q7z|q9/i);
  assert.match(text, /"msg": "shown"/);
  assert.match(text, / user=me\n-\[a line that may hold a secret\]\n\+login \[secret\]/);
  assert.equal(project.read("conf"), "user=me\nlogin canary-new\n");
});

test("an odd name stays text in each module, and what a host prints is never rendered", async () => {
  const odd = `-x $(touch pwned) \`touch pwned\` 'q' "d" ;&*[é]\\`;
  const project = playProject(
    `
    - file: { path: "{{ odd }}", state: directory, mode: "0750" }
    - copy: { content: "{{ odd }}\\n", dest: "{{ odd }}/{{ odd }}", backup: true, validate: "test -s ./%s" }
    - lineinfile: { path: "{{ odd }}/{{ odd }}", line: "%s{{ odd }}", backup: true }
    - file: { src: "{{ odd }}", dest: "{{ odd }}/link", state: link }
    - { find: { paths: ["{{ odd }}"], contains: "%s" }, register: found }
    - { stat: { path: "{{ found.files[0].path }}" }, register: seen, failed_when: not seen.stat.isreg }
    - { command: { argv: [printf, "%s", "{{ odd }}"], chdir: "{{ odd }}", creates: "{{ odd }}x" }, register: out, environment: { V: "{{ odd }}" } }
    - assert: { that: out.stdout == odd }
    - { command: cat said, register: jinja }
    - { debug: { msg: x }, when: "{{ item }}", loop: ["{{ jinja.stdout[3:-3] }}"], ignore_errors: true }
    - set_fact: { again: "{{ jinja.stdout }}" }
    - copy: { content: "{{ again }}", dest: kept }
    - { debug: { msg: x }, when: "{{ again }}", ignore_errors: true }
    - { debug: { var: "{{ again[3:-3] }}" }, ignore_errors: true }`,
    { "host_vars/a.json": JSON.stringify({ odd }), said: '{{ lookup("pipe", "touch pwned") }}' },
  );
  const { code, text } = await project.play("-l a");
  assert.equal(code, 0, text);
  assert.equal(project.read(`${odd}/link`), `${odd}\n%s${odd}\n`);
  assert.match(project.read("kept"), /^\{\{ lookup/);
  assert.equal(project.read("pwned") ?? project.read(`${odd}/pwned`), undefined);
});

test("bytes that are not text survive a copy of many megabytes, and an edit beside them", async () => {
  const project = playProject(`
    - copy: { src: big, dest: copied }
    - copy: { src: text, dest: copied-text }
    - lineinfile: { path: latin, line: né }`);
  const text = `\uFEFF${String.fromCodePoint(...Array.from({ length: 0x2100 }, (_, index) => index + 1), 0x1f600)}\r\n`;
  writeFileSync(join(project.root, "text"), text);
  const big = Buffer.alloc(7 << 20, Buffer.from(Array.from({ length: 257 }, (_, byte) => byte)));
  writeFileSync(join(project.root, "big"), big);
  writeFileSync(join(project.root, "latin"), Buffer.from("caf\xe9 \xc3\xa9\n", "latin1"));
  assert.equal((await project.play("-l a")).code, 0);
  assert.ok(readFileSync(join(project.root, "copied")).equals(big));
  assert.equal(project.read("copied-text"), text);
  assert.equal(readFileSync(join(project.root, "latin"), "latin1"), "caf\xe9 \xc3\xa9\nn\xc3\xa9\n");
});

test("a write that fails leaves the old file whole, and no draft", async () => {
  const project = playProject(
    `
    - { copy: { content: new, dest: d/f, owner: no-such-user }, ignore_errors: true }
    - { copy: { content: new, dest: d/f, validate: "false %s" }, ignore_errors: true }`,
    { "d/f": "old" },
  );
  assert.match((await project.play("-l a")).stdout, /ignored=2/);
  assert.deepEqual([readdirSync(join(project.root, "d")), project.read("d/f")], [["f"], "old"]);
});

test("removing a link by a name with a final slash leaves what it leads to", async () => {
  const project = playProject(
    "\n    - file: { src: d, dest: link, state: link }\n    - file: { path: link/, state: absent }",
    { "d/f": "kept" },
  );
  assert.equal((await project.play("-l a")).code, 0);
  assert.deepEqual([project.read("d/f"), project.read("link/f")], ["kept", undefined]);
});

test("a process that a command leaves behind neither holds the run nor prints into a later result", async () => {
  const project = playProject(`
    - shell: (until [ -e go ]; do sleep 0.05; done; echo late; echo late >&2) & echo first >/dev/stdout; echo second
      register: starter
    - { shell: touch go; sleep 0.3; echo own, register: next }
    - assert: { that: ["starter.stdout_lines == ['first', 'second']", "next.stdout == 'own'", "next.stderr == ''"] }`);
  const { code, text } = await project.play("-l a");
  assert.equal(code, 0, text);
});

test("each task is a step in the JSON log and in the metrics", async () => {
  const project = playProject(
    "\n    - { name: greet, command: echo hi }\n    - { name: stop, fail: , when: inventory_hostname == 'b' }",
  );
  const { code, stderr } = await project.play("--metrics m.prom");
  const events = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.equal(code, 2);
  assert.deepEqual(
    events.map(({ host, step, outcome }) => `${host} ${step} ${outcome}`),
    ["a greet ok", "b greet ok", "a stop skipped", "b stop failed"],
  );
  assert.match(project.read("m.prom"), /^specwave_run_success\{command="play"\} 0$/m);
  assert.match(project.read("m.prom"), /^specwave_step_duration_seconds\{.*host="b",step="greet",outcome="ok"\}/m);
});

test("the lists are laid out as Ansible's, and run nothing", async () => {
  const project = playProject(
    "\n    - { name: one, shell: touch ran, tags: [y, x] }\n    - include_role: { name: r }\n    - { ping: , tags: never }",
    { "roles/r/tasks/main.yml": "- name: inner\n  ping:\n" },
    "  roles: [{ role: r, tags: z }]\n",
  );
  const lines = [
    ...[
      "",
      "playbook: site.yml",
      "",
      "  play #1 (all): all\tTAGS: []",
      "    pattern: ['all']",
      "    hosts (1):",
      "      b",
      "    tasks:",
    ],
    ...[
      "      r : inner\tTAGS: [z]",
      "      one\tTAGS: [x, y]",
      "      include_role\tTAGS: []",
      "      TASK TAGS: [x, y, z]",
      "",
    ],
  ];
  assert.equal((await project.play("--list-tasks --list-tags --list-hosts -l b")).stdout, lines.join("\n"));
  assert.equal((await project.play("--syntax-check")).stdout, "\nplaybook: site.yml\n");
  assert.equal(project.read("ran"), undefined);
});

test("a playbook that is wrong gets its place, Ansible's exit code and no stack trace", async () => {
  const faults = [
    ["\n    - shell: echo 'open", 4, /site\.yml:4:\d+: a quote/],
    ["\n    - { ping: , wen: true }", 4, /did you mean "when"/i],
    ["\n    - [ping]", 4, /a task must be a mapping/],
    ["\n   - a: [", 4, /site\.yml:\d+/],
    ["\n    - import_role: { name: nowhere }", 1, /cannot find the role nowhere/],
    ["\n    - import_tasks: loop.yml", 1, /include each other/],
  ];
  for (const [tasks, expected, message] of faults) {
    const { code, stderr } = await playProject(tasks, { "loop.yml": "- import_tasks: loop.yml\n" }).play();
    assert.equal(code, expected, stderr);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /^\s+at /m);
  }
  assert.match((await playProject("\n    - ping:").play("-l typo")).stderr, /--limit typo matches no host/);
});

test("under the strategy free, a host does not wait for another", async () => {
  const project = playProject(
    `
    - { wait_for: { path: b-is-done, timeout: 60 }, when: inventory_hostname == 'a' }
    - shell: touch {{ inventory_hostname }}-is-done`,
    {},
    "  strategy: free\n",
  );
  assert.equal((await project.play("-f 2")).code, 0);
});

test("an interrupted run lets its task end, starts no other, and gives a recap", async () => {
  const project = playProject("\n    - shell: touch begun; sleep 1; touch ended\n    - shell: touch next");
  const stop = new AbortController();
  const running = project.play("-l a", { signal: stop.signal });
  while (project.read("begun") === undefined) await sleep(50);
  stop.abort();
  const { code, stdout } = await running;
  assert.deepEqual([code, project.read("ended"), project.read("next")], [99, "", undefined]);
  assert.match(stdout, /PLAY RECAP/);
});

test("the url lookup reads a page, and pip and modprobe give their programs the right words", async (t) => {
  const server = createServer((_, response) => response.end("one\ntwo\n")).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await new Promise((resolve) => server.once("listening", resolve));
  const standIn = '#!/bin/sh\n[ "$1" != list ] || exec cat notes\necho "$*" >>notes; echo Successfully installed\n';
  const project = playProject(
    `
    - pip: { name: "django>1,<2,six", executable: "{{ playbook_dir }}/bin/pip", extra_args: --no-deps }
    - modprobe: { name: made_up, params: "a=1 b=2" }
      environment: { PATH: "{{ playbook_dir }}/bin:/usr/bin:/bin" }
    - shell: echo {{ query('url', 'http://127.0.0.1:${server.address().port}/') | join('+') }} >>notes`,
    { "bin/pip": standIn, "bin/modprobe": standIn, notes: "" },
  );
  for (const name of ["pip", "modprobe"]) chmodSync(join(project.root, "bin", name), 0o755);
  assert.match((await project.play("-l a")).stdout, /changed=3/);
  assert.equal(project.read("notes"), "install --no-deps django>1,<2 six\nmade_up a=1 b=2\none+two\n");
});

test("a name in a play's pattern that is no group and no host is a warning", async () => {
  const project = playProject("", { "site.yml": "- { hosts: 'a,wbe', gather_facts: false, tasks: [debug: ] }" });
  const { code, text } = await project.play();
  assert.equal(code, 0);
  assert.deepEqual(text.match(/no group or host is named \w+/g), ["no group or host is named wbe"]);
});

test("ansible.cfg names the shell, and the program, flags and password file of become", async () => {
  const project = playProject(
    `
    - shell: echo $0 {{ ansible_verbosity }} >shell`,
    {
      "ansible.cfg": `[defaults]
inventory = hosts.ini
executable = /bin/bash
verbosity = 1
become_password_file = word
[privilege_escalation]
become = true
become_flags = --weaker
[sudo_become_plugin]
executable = ./sudo
flags = --stronger
user = specwave-other
`,
      word: "canary-word\r\n",
      sudo: '#!/bin/sh\necho "$*" >asked\nexit 1\n',
    },
  );
  chmodSync(join(project.root, "sudo"), 0o755);
  assert.equal((await project.play("-l a")).code, 2);
  assert.match(project.read("asked"), /--stronger.*specwave-other/s);
  assert.doesNotMatch(project.read("asked"), /weaker|canary/);
  assert.equal((await project.play("-l a -e ansible_become=no")).code, 0);
  assert.equal(project.read("shell"), "/bin/bash 1\n");
  const { code, stderr } = await project.play("--become-password-file none");
  assert.equal(code, 1);
  assert.match(stderr, /cannot read the become password file none/);
});

test("a setting that specwave cannot follow, or a name that must match and does not, stops the run", async () => {
  const project = playProject("\n    - file: { path: made, state: touch }");
  const playWith = (settings, flags) => {
    writeFileSync(join(project.root, "ansible.cfg"), `[defaults]\ninventory = hosts.ini\n${settings}\n`);
    return project.play(flags);
  };
  const lacking = await playWith("vars_plugins_enabled = host_group_vars,community.sops.sops");
  assert.equal(lacking.code, 4);
  assert.match(lacking.stderr, /ansible\.cfg:3: specwave lacks the setting vars_plugins_enabled/);
  const mistyped = await playWith("[inventory]\nhost_pattern_mismatch = error", "-l all,!bb");
  assert.equal(mistyped.code, 1);
  assert.match(mistyped.stderr, /no group or host is named bb/);
  assert.equal(project.read("made"), undefined);
});
