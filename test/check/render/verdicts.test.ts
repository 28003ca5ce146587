import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { spec, stackWith, vault } from "../../specs/build/support.ts";
import { writeFiles } from "../../support/project.ts";
import { check, checkJson, repository } from "./support.ts";

const BROKEN = spec("environments: '{{ nope }}'");

test("each unit gets its own verdict, and a failure in the working tree outranks a difference", async () => {
  const root = repository(
    {
      "specs/same.yml": spec("environments: A=1"),
      "specs/diff.yml": spec("environments: A=1"),
      "specs/moved.yml": spec(),
      "specs/removed.yml": spec(),
      "specs/emptied.yml": spec(),
      "specs/fixed.yml": BROKEN,
      "specs/broken.yml": spec(),
      "specs/both.yml": BROKEN,
      "specs/idle.yml": "service: { group: nowhere }",
    },
    {
      "specs/same.yml": spec("environments: A={{ 0 + 1 }}"),
      "specs/diff.yml": spec("environments: A=2"),
      "specs/moved.yml": "service: { group: 'web1,mon1' }",
      "specs/emptied.yml": "service: { group: typo }",
      "specs/added.yml": spec(),
      "specs/fixed.yml": spec(),
      "specs/broken.yml": "service: [",
    },
  );
  rmSync(join(root, "specs/removed.yml"));
  const { code, verdicts, results } = await checkJson(root);
  assert.deepEqual(verdicts, {
    added: "ADDED",
    both: "BOTH-FAIL",
    broken: "TREE-FAIL",
    diff: "DIFF",
    emptied: "REMOVED",
    fixed: "BASE-FAIL",
    moved: "DIFF",
    removed: "REMOVED",
    same: "IDENTICAL",
  });
  assert.equal(code, 1);
  const moved = results.find(({ unit }) => unit === "moved");
  assert.deepEqual([moved.stack, moved.addedHosts, moved.removedHosts], ["prod", ["mon1"], ["web2"]]);

  const codes = { same: 0, both: 0, diff: 2, added: 2, removed: 2, fixed: 2, broken: 1 };
  for (const [unit, expected] of Object.entries(codes)) assert.equal((await check(root, [unit])).code, expected, unit);
  const strict = await check(root, ["both", "--strict"]);
  assert.equal(strict.code, 1);
  assert.match(strict.stdout, /BOTH-FAIL {2}both\n.*specs\/both\.yml:3.*nope/);
  assert.match((await check(root, ["dif"])).stderr, /did you mean "diff"/);
});

test("all that would be deployed is compared, not only the files' text", async () => {
  const edits = {
    version: ["version: '1'", "version: '2'"],
    package: ["", "required_packages: [jq]"],
    mode: ["files: { /x: { content: x } }", "files: { /x: { content: x, mode: '0600' } }"],
    owner: ["files: { /y: { content: x } }", "files: { /y: { content: x, owner: app } }"],
    empty: ["", "files: { /z: { content: '' } }"],
    newline: ["environments: A=1", 'environments: "A=1\\n"'],
    order: ["environments: { A: 1, B: 2 }", "environments: { B: 2, A: 1 }"],
    probe: ["deploy: { probe: { port: 1 } }", "deploy: { probe: { port: 1, tries: 2 } }"],
    hook: ["deploy: { before_restart: a }", "deploy: { before_restart: b }"],
    roles: ["", "deploy: { roles: [geoip] }"],
    cli: ["", "cli: true"],
  };
  const side = (index) =>
    Object.fromEntries(Object.entries(edits).map(([name, pair]) => [`specs/${name}.yml`, spec(pair[index])]));
  const { results } = await checkJson(repository(side(0), side(1)));
  assert.deepEqual(
    results.map(({ verdict }) => verdict),
    Object.keys(edits).map(() => "DIFF"),
  );
  assert.deepEqual(
    results.filter(({ restarts }) => restarts === 0).map(({ unit }) => unit),
    ["cli", "hook", "probe"],
  );
});

test("what only shapes a rollout is noted, and changes no verdict", async () => {
  const edits = {
    "specs/api.yml": spec("deploy: { serial: 2 }"),
    "inventory/host_vars/web1.yml": "ansible_host: 192.0.2.1",
  };
  const { code, stdout } = await check(repository({ "specs/api.yml": spec() }, edits));
  assert.equal(code, 0);
  assert.match(stdout, /NOTE.*deploys nothing\n.*rollout\n {2}- serial: 1\n {2}\+ serial: 2/);
  assert.match(stdout, /\+ address: "192\.0\.2\.1"/);
});

test("moving a value into the vault, or encrypting it afresh, changes nothing", async () => {
  const root = repository(
    {
      "specs/api.yml": spec("environments: A={{ a }}{{ b }}"),
      "inventory/group_vars/all.yml": `a: one\nb: ${vault("two")}`,
    },
    { "inventory/group_vars/all.yml": `a: ${vault("one")}\nb: ${vault("two")}` },
  );
  assert.deepEqual((await checkJson(root)).verdicts, { api: "IDENTICAL" });
});

test("a missing or wrong vault password fails the whole run", async () => {
  const root = repository({
    "specs/api.yml": spec("environments: A={{ pw }}"),
    "inventory/group_vars/all.yml": `pw: ${vault("x")}`,
  });
  writeFiles(root, { ".password": "wrong" });
  const wrong = await check(root);
  rmSync(join(root, ".password"));
  const missing = await check(root);
  assert.deepEqual([wrong.code, wrong.stdout, missing.code, missing.stdout], [1, "", 1, ""]);
  assert.match(wrong.stderr, /wrong vault password/);
  assert.match(missing.stderr, /no vault password/);
});

test("a stack that does not load fails the run in the working tree, and is BASE-FAIL at the baseline", async () => {
  const [good, bad] = [{ "stacks/prod.yml": stackWith() }, { "stacks/prod.yml": stackWith("vars: gone.yml") }];
  const failed = await check(repository({ ...good, "specs/api.yml": spec() }, bad));
  assert.deepEqual([failed.code, failed.stdout], [1, ""]);
  assert.match(failed.stderr, /stacks\/prod\.yml:4.*cannot read gone\.yml/);
  assert.deepEqual((await checkJson(repository({ ...bad, "specs/api.yml": spec() }, good))).verdicts, {
    api: "BASE-FAIL",
  });
});

test("the units of a new stack are ADDED, and those of a deleted one REMOVED", async () => {
  const root = repository(
    { "specs/api.yml": spec(), "stacks/old.yml": stackWith() },
    { "stacks/new.yml": stackWith() },
  );
  rmSync(join(root, "stacks/old.yml"));
  const rows = async (...args) =>
    (await checkJson(root, args)).results.map(({ stack, verdict }) => `${stack} ${verdict}`);
  assert.deepEqual(await rows(), ["new ADDED", "prod IDENTICAL", "old REMOVED"]);
  assert.deepEqual(await rows("-s", "old"), ["old REMOVED"]);
  assert.match((await check(root, ["-s", "prd"])).stderr, /no stack "prd"/);
});

test("a task is a unit too", async () => {
  const stack = (command) => ({ "stacks/prod.yml": `tasks: { migrate: { run: ${command} } }` });
  assert.deepEqual((await checkJson(repository(stack("a"), stack("b")))).verdicts, { migrate: "DIFF" });
});

test("a line that is written alike on both sides differs when anything that it reads does", async () => {
  const lines = {
    peer: "{{ groups.monitoring | map('extract', hostvars, 'zone') | join }}",
    loop: "{% for host in groups.monitoring %}{{ hostvars[host].zone }}{% endfor %}",
    order: "{{ conf.pair | to_json }}",
    file: "{{ ('marker' is exists) | string }}",
    filter: "{{ 'a' | mine }}",
    same: "{{ conf.same | to_json }}",
  };
  const side = (zone, pair) => ({
    "inventory/host_vars/mon1.yml": `zone: ${zone}`,
    "inventory/group_vars/all.yml": `conf: { pair: { ${pair} }, same: { x: 1 } }`,
    "filters.mjs": `export const mine = () => "${zone}";`,
  });
  const specs = Object.entries(lines).map(([name, line]) => [`specs/${name}.yml`, spec(`environments: "A=${line}."`)]);
  const root = repository(
    { ...Object.fromEntries(specs), ...side("eu", "x: 1, y: 2"), "stacks/prod.yml": stackWith("filters: filters.mjs") },
    { ...side("us", "y: 2, x: 1"), marker: "" },
  );
  const { same, ...others } = (await checkJson(root)).verdicts;
  assert.equal(same, "IDENTICAL");
  assert.deepEqual(others, { peer: "DIFF", loop: "DIFF", order: "DIFF", file: "DIFF", filter: "DIFF" });
});

test("a unit that fails on both sides fails the check when it is not plain that its files were broken already", async () => {
  const chart = { "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 0.1.0\n" };
  const values = { locked: "locked.yml.sops", remote: "'env:SPECWAVE_TEST_UNSET'", gone: "gone.yml" };
  const releases = Object.entries(values).map(
    ([name, src]) => `  ${name}: { chart: { name: ./chart }, values: [${src}] }\n`,
  );
  const root = repository(
    {
      ...chart,
      "stacks/prod.yml": `${stackWith()}releases:\n${releases.join("")}`,
      "locked.yml.sops": "a: ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]\n",
      "specs/anew.yml": BROKEN,
      "specs/outside.yml": spec(`environments: "{{ lookup('env', 'SPECWAVE_TEST_UNSET') or undef() }}"`),
    },
    { "specs/anew.yml": spec("environments: '{{ other }}'") },
  );
  const { code, results } = await checkJson(root);
  assert.deepEqual(new Set(results.map(({ verdict }) => verdict)), new Set(["BOTH-FAIL"]));
  assert.deepEqual(
    results.filter(({ unchecked }) => !unchecked).map(({ unit }) => unit),
    ["gone"],
  );
  assert.equal(code, 1);
  assert.match(
    (await check(root, ["locked"])).stdout,
    /not checked: it may lack a key[\s\S]*1 unit could not be checked/,
  );
});

test("an edit to a role, to a role that it names or to a variable that it reads is a difference", async () => {
  const root = repository(
    {
      "specs/api.yml": spec("deploy: { roles: [base] }"),
      "specs/other.yml": spec("deploy: { roles: [quiet] }"),
      "roles/base/meta/main.yml": "dependencies: [geo-ip]\n",
      "roles/geo-ip/tasks/main.yml": "- debug: { msg: '{{ edition }}' }\n",
      "roles/quiet/tasks/main.yml": "[]\n",
      "inventory/group_vars/all.yml": "edition: '{{ year }}'\nyear: 1\nunread: 1\n",
    },
    {
      "roles/geo-ip/files/db": "new",
      "inventory/group_vars/all.yml": "edition: '{{ year }}'\nyear: 2\nunread: 2\n",
    },
  );
  const { results, verdicts } = await checkJson(root);
  assert.deepEqual(verdicts, { api: "DIFF", other: "IDENTICAL" });
  assert.deepEqual(
    results[0].changes.map(({ added }) => added),
    [["roles/geo-ip/files/db"], ["year"]],
  );
});

test("a new project, way of logging in or order of hosts is reported, and no password with it", async () => {
  const side = (project, user, password, hosts) => ({
    "stacks/prod.yml": `project: ${project}\n${stackWith()}`,
    "inventory/hosts": `[web]\n${hosts}`,
    "inventory/group_vars/all.yml": `ansible_user: ${user}\nansible_become: true\nansible_become_pass: ${password}\n`,
  });
  const root = repository(
    { "specs/api.yml": spec(), ...side("shop", "a", "canary-1", "web1\nweb2\n") },
    side("store", "b", "canary-2", "web2\nweb1\n"),
  );
  const { code, stdout } = await check(root);
  assert.equal(code, 2);
  for (const line of [/\+ project: store/, /\+ user: "b"/, /! becomePassword: "\[secret\]"/, /@ order of hosts/])
    assert.match(stdout, line);
  assert.doesNotMatch(stdout, /canary/);
});

test("an edit to what a playbook reads is a difference, and one to anything else is none", async () => {
  const root = repository(
    {
      "stacks/prod.yml": `${stackWith()}\ntasks: { base: { playbook: plays/base.yml }, other: { playbook: plays/other.yml } }\n`,
      "specs/api.yml": spec(),
      "plays/base.yml": "- { hosts: all, tasks: [include_tasks: '{{ kind }}-more.yml'] }\n",
      "plays/other.yml": "- { hosts: all, tasks: [ping: ] }\n",
      "plays/tasks/web-more.yml": "- ping:\n",
      "plays/group_vars/web.yml": "kind: web\n",
    },
    { "plays/tasks/web-more.yml": "- debug:\n", "plays/group_vars/web.yml": "kind: db\n" },
  );
  const { results, verdicts } = await checkJson(root);
  assert.deepEqual(verdicts, { api: "IDENTICAL", base: "DIFF", other: "IDENTICAL" });
  assert.deepEqual(
    results.flatMap(({ changes = [] }) => changes.flatMap(({ added }) => added)),
    ["plays/tasks/web-more.yml", "kind"],
  );
});
