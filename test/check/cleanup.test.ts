import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { encryptVault } from "../../src/ansible/vault/cipher.ts";
import { toPlain } from "../../src/core/data.ts";
import { exec } from "../../src/core/exec.ts";
import { parseYaml } from "../../src/core/yaml/load.ts";
import { ROOT, specwave, tempProject, writeFiles } from "../support/project.ts";

const CANARY = "canary-4711";
const inlineVault = (text) => `!vault |\n${encryptVault(text, "throwaway").replace(/^(?=.)/gm, "  ")}`;
const stack = (name, vars = "vars/base.yml") =>
  `services:\n  inventory: ${name}\n  specs: specs/*.yml\n  vars: [${vars}]\n`;
const lines = (...texts) =>
  `service:\n  group: web\n  environments: |\n${texts.map((text) => `    ${text}\n`).join("")}`;

const project = (files) =>
  tempProject({
    "ansible.cfg": "[defaults]\nvault_password_file = pw\n",
    pw: "throwaway\n",
    "stacks/prod.yml": stack("prod"),
    "prod/hosts": "[web]\nweb1\nweb2\n[eu]\nweb1\n[db]\ndb1\n",
    "vars/base.yml": "",
    "specs/api.yml": lines("A=1"),
    ...files,
  });

const run = (root, line) => specwave(root, line.split(" "));
const place = (at) => `${at.file}:${at.line}`;

async function json(root, line, code = 0) {
  const result = await run(root, `${line} --json`);
  assert.equal(result.code, code, result.stderr);
  return JSON.parse(result.stdout);
}

describe("explain", () => {
  const root = project({
    "prod/group_vars/all.yml": `x: all\nport: 80\nurl: "http://{{ inventory_hostname }}:{{ port }}"\ntoken: ${inlineVault(CANARY)}`,
    "prod/group_vars/web.yml": "# web\nx: web\nzone: web\nlimits: {mem: 1}\nbroken: '{{ nope }}'\n",
    "prod/group_vars/eu.yml": "zone: eu\nlimits: {mem: 2, cpu: 2}\n",
    "prod/group_vars/db.yml": encryptVault(`zone: ${CANARY}\nlogins: {${CANARY}: 1}\n`, "throwaway"),
    "stacks/prod.yml": stack("prod", "vars/base.yml, vars/prod.yml"),
    "vars/base.yml": "db:\n  user: app\n  pool: 5\n  dsn: 'db://{{ token | b64encode }}@db1'\nx: file\n",
    "vars/prod.yml": "db:\n  pool: 50\n",
    "specs/api.yml": lines("X={{ x }}", "URL={{ url }}"),
    "specs/backup.yml": "service:\n  group: db\n  environments: {PEER: '{{ hostvars.web1.zone }}', X: '{{ x }}'}\n",
  });
  const explain = (line, code?) => json(root, `explain ${line} -s prod`, code);
  const summary = ({ definitions }) => definitions.map(({ status, at, value }) => [status, place(at), value]);

  test("a value can say where it came from", async () => {
    const { stdout } = await run(root, "explain x -s prod --host web1");
    const expected = [
      'x on web1 = "file"',
      "",
      "Definitions:",
      '  wins        vars/base.yml:5            vars file  "file"',
      "              because the stack's vars files beat the inventory",
      '  overridden  prod/group_vars/web.yml:2  group web  "web"',
      '  overridden  prod/group_vars/all.yml:1  group all  "all"',
      "",
      "Read by:",
      "  api",
      "",
      "Read for other hosts by:",
      "  backup",
    ];
    assert.deepEqual(stdout.trimEnd().split("\n"), expected);
  });

  test("says when only a group's name decides, and who reads through hostvars", async () => {
    const zone = await explain("zone --host web1");
    assert.match(zone.definitions[0].why, /web and eu are equal in depth and priority, so the later name wins/);
    assert.deepEqual(zone.readBy, ["backup"]);
  });

  test("follows a path through files that merge", async () => {
    assert.deepEqual(summary(await explain("db.pool --host web1")), [
      ["wins", "vars/prod.yml:2", 50],
      ["overridden", "vars/base.yml:3", 5],
    ]);
    assert.deepEqual(summary(await explain("db.user --host web1")), [["wins", "vars/base.yml:2", "app"]]);
    assert.deepEqual(
      (await explain("db --host web1")).definitions.map(({ status }) => status),
      ["wins", "merged"],
    );
  });

  test("shows the map that took a key away", async () => {
    const { definitions, problems } = await explain("limits.cpu --host web1", 1);
    assert.match(problems[0].message, /limits\.cpu is not defined for web1/);
    assert.match(definitions[0].why, /replaces the other whole, and lacks this key/);
    assert.equal(place(definitions[1].at), "prod/group_vars/eu.yml:2");
  });

  test("lists the variables that a value reads, and the services that read it through others", async () => {
    const url = await explain("url --host web2 -e port=81");
    assert.equal(url.value, "http://web2:81");
    assert.deepEqual(
      url.reads.map(({ variable }) => variable),
      ["inventory_hostname", "port"],
    );
    assert.deepEqual((await explain("port --host web2")).readBy, ["api"]);
  });

  test("masks a secret, and what is made from one", async () => {
    assert.deepEqual((await explain("db --host web1")).value, { user: "app", pool: 50, dsn: "[secret]" });
    assert.equal((await explain("db.dsn --host web1")).value, "db://[secret]@db1");
    for (const line of [
      "token --host web1",
      "db.dsn --host web1",
      "zone --host db1",
      "logins --host db1",
      "logins.canary --host db1",
    ]) {
      const { stdout, stderr } = await run(root, `explain ${line} -s prod`);
      assert.match(stdout + stderr, /\[secret\]|not defined/);
      assert.doesNotMatch(stdout + stderr, new RegExp(`${CANARY}|${btoa(CANARY)}`));
    }
  });

  test("still gives the definitions of a value that does not render", async () => {
    const { code, stdout, stderr } = await run(root, "explain broken -s prod --host web1");
    assert.equal(code, 1);
    assert.match(stdout, /wins +prod\/group_vars\/web\.yml:5/);
    assert.match(stderr, /nope/);
  });

  test("suggests a name for a misspelt variable or host", async () => {
    assert.match((await run(root, "explain db.pol -s prod --host web1")).stderr, /did you mean "db\.pool"/);
    assert.match((await run(root, "explain x -s prod --host wbe1")).stderr, /did you mean "web1"/);
  });
});

describe("vars", () => {
  test("reproduces the counts of the generated estate", async () => {
    const root = join(tempProject(), "estate");
    await exec(process.execPath, [join(ROOT, "scripts/oracles/make-estate.mjs"), root]);
    const facts = JSON.parse(readFileSync(join(root, "facts.json"), "utf8"));
    for (const [name, { overlay }] of Object.entries(facts.stacks)) {
      const report = await json(root, `vars -s ${name}`);
      const { leaves, differing, copies, onlyInOverlay } = report.overlays[0];
      assert.deepEqual({ leaves, differing, copies, onlyInOverlay }, overlay);
      assert.equal(report.base.leaves, facts.dictionary.leaves);
      assert.deepEqual(report.incomplete, []);
    }
  });

  test("finds what nothing reads in any stack, and what one service alone does", async () => {
    const root = project({
      "stacks/prod.yml": stack("prod", "vars/base.yml, vars/prod.yml"),
      "stacks/test.yml": stack("test"),
      "test/hosts": "[lab]\nlab1 picked=lab\n",
      "vars/base.yml":
        "p:\n  both: 1\n  api: '{{ p.inner }}'\n  inner: 1\n  dead: 1\n  lab: 1\n  branch: 1\n  all: {a: 1, b: 2}\n",
      "vars/prod.yml": "p:\n  both: 1\n  inner: 1.0\n  extra: []\n",
      "specs/api.yml": lines(
        "A={{ p.both }}{{ p.api }}",
        "{% if false %}B={{ p.branch }}{% endif %}",
        "C={{ p.all | to_json }}",
      ),
      "specs/web.yml": lines("A={{ p.both }}{{ p.all.b }}"),
      "specs/tool.yml": "service:\n  group: lab\n  environments: 'A={{ p[picked] }}'\n",
    });
    const { overlays, unread, readByOne } = await json(root, "vars -s prod");
    const names = (leaves) => leaves.map(({ variable }) => variable);
    assert.deepEqual(Object.values(overlays[0].variables).map(names), [["p.inner"], ["p.both"], ["p.extra"]]);
    assert.deepEqual(
      unread.map(({ at }) => place(at)),
      ["vars/base.yml:5", "vars/prod.yml:4"],
    );
    const owners = Object.fromEntries(readByOne.map(({ variable, service }) => [variable, service]));
    assert.deepEqual(owners, { "p.api": "api", "p.inner": "api", "p.lab": "tool", "p.all.a": "api" });
    assert.match((await run(root, "vars -s prod")).stdout, /^vars\/prod\.yml +3 +1 +1 +1 +1 +1$/m);
  });
});

describe("ports", () => {
  const files = {
    "prod/hosts": "[web]\nweb1 shard=1\nweb2 shard=2\n",
    "vars/base.yml": "base: 9000\n",
    "specs/api.yml":
      "service:\n  group: web\n  ports: {http: 8080, admin: '{{ base + 1 }}', data: '{{ 7000 + shard }}'}\n",
    "specs/absent.yml": "service:\n  group: nowhere\n  ports: {http: 81}\n",
    "specs/quiet.yml": lines("A=1"),
  };

  test("projects every spec, and keeps a template only where hosts differ", async () => {
    const { stdout } = await run(project(files), "ports -s prod");
    const api = { http: 8080, admin: 9001, data: "{{ 7000 + shard }}" };
    assert.deepEqual(toPlain(parseYaml(stdout)), { ports: { absent: { http: 81 }, api, quiet: {} } });
  });

  test("--check fails on a stale file, and says what is stale", async () => {
    const root = project(files);
    writeFileSync(join(root, "ports.yml"), `# ours\n${(await run(root, "ports -s prod")).stdout}`);
    assert.equal((await run(root, "ports -s prod --check ports.yml")).code, 0);
    writeFiles(root, {
      "specs/absent.yml": "service:\n  group: nowhere\n  ports: {https: 81}\n",
      "vars/base.yml": "base: 1\n",
    });
    const { code, stdout } = await run(root, "ports -s prod --check ports.yml");
    assert.equal(code, 1);
    assert.match(stdout, /ports\.yml:8:5: ports\.api\.admin is 9001, but should be 2/);
    assert.match(stdout, /ports\.absent\.https is missing/);
    assert.match(stdout, /ports\.absent\.http is in no spec/);
  });
});

describe("lint", () => {
  const lint = async (files) => (await json(project(files), "lint", 1)).findings;
  const summary = (findings) => findings.map(({ rule, at }) => `${rule} ${place(at)}`);

  test("a sound project has no findings", async () => {
    const sound = [
      'A="two\nlines"',
      "B=a\\\\b",
      "C='$A # not a comment'",
      "D=-a \\",
      "  -b",
      "# note",
      "E=x#y",
      'F={"k":"v"}',
      "G=pa$$word",
      `Q={{ "it's" | quote }}`,
    ];
    const root = project({
      "prod/hosts":
        "[web]\nweb1\n[eu]\nweb1\n[eu:vars]\nansible_group_priority=2\n[apps:children]\nweb\n[apps:vars]\nx=0\n",
      "prod/group_vars/all.yml": `token: ${inlineVault(CANARY)}`,
      "prod/group_vars/apps.yml": "x: 1\ny: 1\n",
      "prod/group_vars/web.yml": "x: 2\nsame: 1\n",
      "prod/group_vars/eu.yml": "y: 2\nsame: 1\n",
      "specs/api.yml": `${lines(...sound.flatMap((text) => text.split("\n")), "H={{ token | vault_base64 }}")}  secrets: T={{ token }}\n`,
    });
    assert.deepEqual(await json(root, "lint"), { stacks: ["prod"], findings: [] });
  });

  test("two services on one port of one host", async () => {
    const spec = (group, more = "") => `service:\n  group: ${group}\n  ports:\n    http: "{{ 8000 + 80 }}"\n${more}`;
    const findings = await lint({
      "specs/api.yml": spec("web"),
      "specs/b.yml": spec("eu"),
      "specs/c.yml": spec("db"),
      "specs/d.yml": spec("db", "  cli: true\n"),
    });
    assert.deepEqual(summary(findings), ["port-clash specs/b.yml:4"]);
    assert.deepEqual([findings[0].message, findings[0].hosts], ["api and b both use port 8080", ["web1"]]);
  });

  test("two groups where only a name or a depth decides, unless the host settles it", async () => {
    const findings = await lint({
      "prod/hosts": "[web]\nweb1\n[eu]\nweb1\n[rack]\nweb1\n[dc:children]\nrack\n",
      "prod/group_vars/eu.yml": "a: 1\nb: 1\nc: 1\n",
      "prod/group_vars/web.yml": "a: 2\nc: 2\n",
      "prod/group_vars/rack.yml": "\nb: 2\n",
      "prod/host_vars/web1.yml": "c: 3\n",
    });
    assert.deepEqual(summary(findings), [
      "group-conflict prod/group_vars/rack.yml:2",
      "group-conflict prod/group_vars/web.yml:1",
    ]);
    assert.match(findings[0].notes.join(), /eu sets it at prod\/group_vars\/eu\.yml:2.*lies deeper/);
  });

  test("a name that is undefined in one stack only", async () => {
    const findings = await lint({
      "stacks/test.yml": stack("test"),
      "test/hosts": "[web]\nlab1\n",
      "prod/group_vars/all.yml": "region: eu\n",
      "specs/api.yml": lines("A=1", "R={{ region }}"),
    });
    assert.deepEqual(summary(findings), ["undefined specs/api.yml:5"]);
    assert.deepEqual(findings[0].stacks, ["test"]);
  });

  test("lines that systemd would misread", async () => {
    const faults = [
      ["export A=1", /starts with "export"/],
      ["B.C=1", /no valid name/],
      ["D=1 # one", /"#" comment/],
      ["E=C:\\temp", /backslash outside quotes/],
      ['F="a b" c', /text after its closing quote/],
      ["G=$PATH:/opt", /does not expand/],
      ["J={{ 'a\\nb\\nc' }}", /the line after J in the environment file has no "="/],
      ["H=dir\\\nLOST=1", /swallows the next line/],
      ["# note \\\nLOST=2", /comment that ends in a backslash/],
      ["I='open\nLOST=3", /never closed/],
    ];
    const findings = await lint({ "specs/api.yml": lines(...faults.flatMap(([text]) => text.split("\n"))) });
    assert.deepEqual(
      findings.map(({ at }) => at.line),
      [4, 5, 6, 7, 8, 9, 10, 11, 13, 15],
    );
    for (const [index, [, message]] of faults.entries()) assert.match(findings[index].message, message);
  });

  test("a vault value outside the secrets file, without showing it", async () => {
    const files =
      "  files:\n    /etc/open: {content: '{{ token }}', mode: '0644'}\n    /etc/closed: {content: 'x{{ token }}'}\n";
    const findings = await lint({
      "prod/group_vars/all.yml": `token: ${inlineVault(`${CANARY}\\`)}`,
      "specs/api.yml": lines("A=1", "URL=https://{{ token }}@db") + files,
    });
    const exposed = findings.filter(({ rule }) => rule === "exposed-secret");
    assert.deepEqual(summary(exposed), ["exposed-secret specs/api.yml:5", "exposed-secret specs/api.yml:7"]);
    assert.equal(exposed[0].message, "URL in the environment file holds a secret, from token");
    assert.doesNotMatch(JSON.stringify(findings), new RegExp(CANARY));
  });

  test("a cycle, an unknown need and a repeated key", async () => {
    const needing = (name) => `service:\n  group: web\n  needs:\n    services:\n      ${name}: {}\n`;
    const root = project({
      "specs/a.yml": needing("b"),
      "specs/b.yml": needing("a"),
      "specs/c.yml": needing("gone"),
      "vars/base.yml": "x: 1\nx: 2\n",
    });
    const { stdout } = await run(root, "lint");
    assert.match(stdout, /specs\/[ab]\.yml:5:\d+: needs form a cycle: .* \[needs\]/);
    assert.match(stdout, /specs\/c\.yml:5:\d+: .*gone.* \[needs\]/);
    assert.match(stdout, /vars\/base\.yml:2:1: "x" is set again.* \[repeated-key\]/);
    assert.equal((await run(root, "lint --skip needs,repeated-key")).code, 0);
  });

  test("a wrong vault password is an error, not a finding", async () => {
    const root = project({
      pw: "wrong",
      "vars/base.yml": `t: ${inlineVault(CANARY)}`,
      "specs/api.yml": lines("A={{ t }}"),
    });
    const { code, stdout, stderr } = await run(root, "lint");
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /wrong vault password/);
  });
});

test("an inventory that does not parse stops the run", async () => {
  const root = project({ "prod/more": "[db]\ndb2 ansible_port 22\n" });
  const { code, stderr } = await run(root, "build -s prod");
  assert.equal(code, 1);
  assert.match(stderr, /prod\/more:2: expected name=value/);
  assert.ok(!existsSync(join(root, ".specwave/plan")));
});

test("lint names a group that no stack's inventory has, and not one that only another stack has", async () => {
  const root = project({
    "stacks/stg.yml": stack("stg"),
    "stg/hosts": "[web]\nweb9\n[queues]\nq1\n[idle]\n",
    "specs/typo.yml": "service: {group: wbe}",
    "specs/part.yml": 'service: {group: "web[0]:!canry*"}',
    "specs/queue.yml": "service: {group: [queues, idle]}",
  });
  for (const line of ["lint", "lint -s prod"]) {
    const { findings } = await json(root, line, 1);
    assert.deepEqual(
      findings.map(({ rule, at, message }) => [rule, at.file, /"(.*)"/.exec(message)[1]]),
      [
        ["unknown-group", "specs/part.yml", "canry*"],
        ["unknown-group", "specs/typo.yml", "wbe"],
      ],
    );
  }
});

test("no report or error passes on a user's escape codes", async () => {
  const root = project({
    "vars/base.yml": '"k\\e[2J\\x9b": 1\nshown: "\\e]0;x\\a\\u202e"\n',
    "specs/api.yml": 'service: {group: "\\e[2J\\x9b"}',
    "specs/bad.yml": `service: {group: web, environments: "{{ nope | mandatory('\\e[2J') }}"}`,
  });
  for (const line of ["lint", "lint --json", "vars", "explain shown --host web1", "render --out out"]) {
    const { stdout, stderr } = await run(root, line);
    assert.match(stdout + stderr, /\\u001b/, line);
    assert.doesNotMatch(stdout + stderr, /(?!\n)[\p{Cc}\p{Cf}]/u, line);
  }
});
