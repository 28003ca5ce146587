import assert from "node:assert/strict";
import { test } from "node:test";
import { commitAll } from "../../../scripts/rig/estate.ts";
import { spec, stackWith, vault } from "../../specs/build/support.ts";
import { check, checkJson, repository } from "./support.ts";

const VARS = "inventory/group_vars/web.yml";

test("a committed change to one group variable shows the lines it alters and no others, once", async () => {
  const root = repository(
    {
      [VARS]: "url: http://{{ domain }}\ndomain: old.example\n",
      "specs/api.yml": spec("environments: |\n  A=1\n  URL={{ url }}"),
      "specs/auth.yml": spec("environments: |\n  URL={{ url }}\n  B=2"),
      "specs/other.yml": spec("environments: A=1"),
    },
    { [VARS]: "url: http://{{ domain }}\ndomain: new.example\n" },
  );
  const { code, stdout } = await check(commitAll(root), ["--base", "HEAD~1"]);
  assert.equal(code, 2);
  assert.equal(
    stdout.replace(/\(\w{7}\)/, "(commit)"),
    `Comparing the working tree with HEAD~1 (commit).

DIFF  domain (inventory/group_vars/web.yml:2)
  @ environment
  - URL=http://old.example
  + URL=http://new.example
  prod, 2 units: api, auth
  on 2 hosts: web1, web2

3 units: 1 IDENTICAL, 2 DIFF. Deploying this would cause 4 restarts.
`,
  );
});

test("each changed line names its own edit", async () => {
  const api = (literal, mem) =>
    spec(`limits: { mem: ${mem} }
environments: |
  LITERAL=${literal}
  PORT={{ ports.auth.http }}
  RACK={{ hostvars.mon1.rack }}
  DEEP={{ app.db.pool }}
  PEERS={{ groups.monitoring | length }}
  {% if verbose %}
  VERBOSE=1
  {% endif %}`);
  const side = (n) => ({
    "stacks/prod.yml": stackWith("vars: vars.yml"),
    "specs/api.yml": api(n, `${n}G`),
    "specs/auth.yml": spec(`ports: { http: ${n} }`),
    "inventory/hosts": `[web]\nweb1\n[monitoring]\nmon1 rack=${n}\n${n === 2 ? "mon2" : ""}`,
    "vars.yml": `app:\n  unread: ${n}\n  db:\n    pool: ${n}\nverbose: ${n === 1}`,
  });
  const [{ changes }] = (await checkJson(repository(side(1), side(2)))).results;
  const causes = changes.map(({ removed, causes }) => [
    removed[0],
    ...causes.map(({ name, at }) => `${name}${at ? ` ${at.file}:${at.line}` : ""}`),
  ]);
  assert.deepEqual(causes, [
    ["LITERAL=1", "service.environments specs/api.yml:5"],
    ["PORT=1", "ports.auth.http specs/auth.yml:3"],
    ["RACK=1", "rack inventory/hosts:4"],
    ["DEEP=1", "app.db.pool vars.yml:4"],
    ["PEERS=1", "the hosts of the group monitoring"],
    ["VERBOSE=1", "verbose vars.yml:5"],
    ["MemoryMax=1G", "service.limits.mem specs/api.yml:3"],
  ]);
});

test("when an override goes, the cause is that override, and many hosts are named as a range", async () => {
  const files = {
    "inventory/hosts": "[web]\nweb[01:60].example\nspare\n",
    "inventory/group_vars/all.yml": "level: info",
  };
  const root = repository(
    { ...files, [VARS]: "level: debug", "specs/api.yml": spec("environments: L={{ level }}") },
    { [VARS]: "" },
  );
  const { stdout } = await check(root);
  assert.match(stdout, /^DIFF {2}level \(no longer from inventory\/group_vars\/web\.yml:1\)$/m);
  assert.match(stdout, /^ {2}on 61 hosts: spare, web\[01:60\]\.example$/m);
});

test("a secret shows as changed, and its value in no format", async () => {
  const api = (literal) =>
    spec(
      `environments: |\n  URL=db://{{ pw }}@h\n  B64={{ pw | b64encode }}\n  MOVED={{ moved }}${literal.length}\nsecrets: |\n  KEY=${literal}`,
    );
  const root = repository(
    { [VARS]: `pw: ${vault("canary-old")}\nmoved: canary-moved`, "specs/api.yml": api("canary-a") },
    { [VARS]: `pw: ${vault("canary-new")}\nmoved: ${vault("canary-moved")}`, "specs/api.yml": api("canary-bb") },
  );
  for (const format of ["text", "json", "markdown"]) {
    const { code, stdout, stderr } = await check(root, ["--format", format, "--log-level", "debug"]);
    assert.equal(code, 2);
    assert.doesNotMatch(stdout + stderr, /canary|Y2FuYXJ5/);
    assert.match(stdout, /URL=db:\/\/\[secret\]@h/);
  }
  assert.match(
    (await check(root)).stdout,
    /pw \(inventory\/group_vars\/web\.yml:1\)\n.*\n {2}! URL=db:\/\/\[secret\]@h \(changed\)/,
  );
  assert.match((await check(root, ["--show-sensitive-diffs"])).stdout, /\+ URL=db:\/\/canary-new@h/);
});

test("users' text cannot break out of the Markdown, nor drive a terminal", async () => {
  const root = repository(
    { "specs/api.yml": spec() },
    { "specs/api.yml": spec('environments: "```\\n<img src=x> @all\\n\\e[2J\\r\\n"') },
  );
  const { stdout } = await check(root, ["--format", "markdown"]);
  assert.match(stdout, /\| `prod` \| 1 \| 2 \|/);
  const outsideCode = stdout.replace(/^````diff\n.*?\n````$/gms, "").replace(/^```diff\n.*?\n```$/gms, "");
  assert.doesNotMatch(outsideCode, /<img|@all|```/);
  assert.match((await check(root)).stdout, /\+ \\u001b\[2J\\r\n/);
});

test("a huge change still fits in one comment", async () => {
  const side = (mark) =>
    Object.fromEntries(
      Array.from({ length: 200 }, (_, n) => [`specs/s${n}.yml`, spec(`environments: |\n  V${n}=${mark.repeat(400)}`)]),
    );
  const { stdout } = await check(repository(side("é"), side("ü")), ["--format", "markdown"]);
  assert.ok(Buffer.byteLength(stdout) < 65_536);
  assert.match(stdout, /200 DIFF.*more items did not fit/s);
});
