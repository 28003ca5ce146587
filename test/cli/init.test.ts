import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { load } from "js-yaml";
import { findTool } from "../../scripts/tools/find.ts";
import { initRepository } from "../support/git.ts";
import { ROOT, specwave, tempProject } from "../support/project.ts";
import { CHART } from "../support/stacks.ts";
import { requires } from "../support/tools.ts";

const read = (root, path) => readFileSync(join(root, path), "utf8");

async function init(files, ...args) {
  const root = tempProject(files);
  const { code, stdout, stderr } = await specwave(root, ["init", "--yes", ...args]);
  assert.equal(code, 0, stderr);
  return { root, stdout, yaml: (path) => load(read(root, path)) };
}

test("in an empty folder it writes an example that builds, and a Pulumi.yaml that names the provider", async () => {
  const { root, yaml } = await init({});
  for (const stack of ["prod", "stg"]) {
    assert.match((await specwave(root, ["build", "-s", stack])).stdout, /: 1 release, 1 service\./);
  }
  const [{ name, path }] = yaml("Pulumi.yaml").plugins.providers;
  assert.ok(existsSync(join(root, path, `pulumi-resource-${name}`)));
});

test("without --yes and without a terminal it writes nothing", async () => {
  const root = tempProject();
  const { code, stderr } = await specwave(root, ["init"]);
  assert.deepEqual([code, readdirSync(root)], [1, []]);
  assert.match(stderr, /add --yes/);
});

test("it keeps every file that exists, and a second run adds nothing", async () => {
  const mine = { ".gitignore": "mine\n", "charts/app/values.yaml": "mine: true\n" };
  const { root } = await init(mine);
  for (const [path, text] of Object.entries(mine)) assert.equal(read(root, path), text);
  assert.doesNotMatch((await specwave(root, ["init", "--yes"])).stdout, /create|link {3}/);
});

test("a file that cannot be written leaves the folder as it was", async () => {
  const root = tempProject({ specs: "a file, not a folder" });
  const { code, stderr } = await specwave(root, ["init", "--yes"]);
  assert.deepEqual([code, readdirSync(root)], [1, ["specs"]]);
  assert.match(stderr, /cannot write specs\/worker.yml/);
});

test("in an Ansible estate it writes stacks that render Ansible's bytes", async () => {
  const root = tempProject();
  execFileSync(process.execPath, [join(ROOT, "scripts/oracles/make-estate.mjs"), root]);
  rmSync(join(root, "stacks"), { recursive: true });
  assert.equal((await specwave(root, ["init", "--yes"])).code, 0);
  assert.deepEqual(readdirSync(join(root, "stacks")), ["index.ts", "production.yml", "staging.yml"]);
  assert.equal((await specwave(root, ["render", "-s", "staging", "--out", "out"])).code, 0);
  for (const line of read(ROOT, "test/cases/estate/staging.sha256").trim().split("\n")) {
    const [hash, path] = line.split(/\s+/);
    assert.equal(
      createHash("sha256")
        .update(read(root, `out/${path}`))
        .digest("hex"),
      hash,
      path,
    );
  }
});

for (const [layout, files, expected] of [
  ["a file in the root", { "hosts.ini": "web1", "production.yml": "- hosts: all" }, { main: "hosts.ini" }],
  [
    "a file for each environment",
    { production: "web1", staging: "web2" },
    { production: "production", staging: "staging" },
  ],
  [
    "a folder that is one inventory",
    { "inventory/10-web": "web1", "inventory/group_vars/all.yml": "" },
    { main: "inventory" },
  ],
  [
    "a folder of environments",
    { "inventory/prod.ini": "web1", "inventory/stg.ini": "web2" },
    { prod: "inventory/prod.ini", stg: "inventory/stg.ini" },
  ],
  [
    "in nested folders, beside folders of variables",
    {
      "inventories/aws/prod/hosts": "[web]\nweb1 ansible_host=127.0.0.1\n[web:vars]\na = b c",
      "inventories/aws/stg/hosts.yml": "web: { hosts: { web2: } }",
      "inventories/aws/stg/settings.yml": "region: eu",
      "inventories/common/group_vars/all.yml": "a: 1",
      "inventories/shared/users.yml": "admins: [ann]",
      "inventories/000_cross_env_vars": "ntp: pool",
    },
    { prod: "inventories/aws/prod", stg: "inventories/aws/stg/hosts.yml" },
  ],
  [
    "one of two with the same name",
    { "ansible/envs/eu/prod/inventory/hosts": "web1", "ansible/envs/us/prod/inventory/hosts": "web2" },
    { "eu-prod": "ansible/envs/eu/prod/inventory", "us-prod": "ansible/envs/us/prod/inventory" },
  ],
  [
    "in a folder of its own",
    {
      "deploy/live/hosts.ini": "[web]\nweb1",
      "etc/hosts": "127.0.0.1 localhost",
      "roles/a/tests/inventory": "localhost",
    },
    { live: "deploy/live/hosts.ini" },
  ],
  [
    "what ansible.cfg names",
    { "ansible.cfg": "[defaults]\ninventory = ./fleet/lab.ini", "fleet/lab.ini": "web1" },
    { lab: "fleet/lab.ini" },
  ],
]) {
  test(`it finds an inventory that is ${layout}`, async () => {
    const { root, yaml } = await init(files);
    const names = readdirSync(join(root, "stacks")).filter((name) => name.endsWith(".yml"));
    assert.deepEqual(
      Object.fromEntries(names.map((name) => [name.slice(0, -4), yaml(`stacks/${name}`).services.inventory])),
      expected,
    );
    assert.equal((await specwave(root, ["build", "-s", Object.keys(expected)[0]])).code, 0);
  });
}

test("a folder that a link shows twice counts once, and an .ini inventory is named by its file", async () => {
  const root = tempProject({
    "inventory/lab/hosts.ini": "[web]\nweb1",
    "roles/a/tasks/main.yml": "[]",
    "extra/site.yml": "[]",
  });
  for (const name of ["inventory", "roles"]) symlinkSync(`../${name}`, join(root, "extra", name));
  const { stdout } = await specwave(root, ["init", "--yes"]);
  assert.doesNotMatch(stdout, /extra/);
  assert.equal(load(read(root, "stacks/lab.yml")).services.inventory, "inventory/lab/hosts.ini");
});

test("a manifest and one inventory become one stack, without fragments or chart values as specs", async () => {
  const { root, yaml } = await init({
    ...CHART,
    "nelmwave.yml.tpl": "releases: { db: { chart: { name: ./chart } } }",
    hosts: "[web]\nweb1",
    "services/api.yml": "service: { group: web, spec_import: [base.yml], needs: { releases: { db: {} } } }",
    "services/base.yml": "service: { labels: { team: a } }",
    "helm/api.yml": "service: { port: 80 }\nreplicas: 1",
  });
  assert.deepEqual(yaml("stacks/main.yml"), {
    manifest: "nelmwave.yml.tpl",
    services: { inventory: "hosts", specs: "services/api.yml" },
  });
  assert.equal((await specwave(root, ["graph"])).stdout, "service api\n└─ release db (by name)\n");
});

test("it finds specs at any depth, and says what to do about each role", async () => {
  const { yaml, stdout } = await init({
    hosts: "[web]\nweb1",
    "teams/pay/ops/linux/units/auth.yaml": "---\n# Ours.\nservice:\n  group: web",
    "kube/overrides.yml": "service: { port: 80 }",
    "roles/api/tasks/main.yml": "- name: Start\n  ansible.builtin.systemd: { name: api }",
    "roles/api/defaults/main.yml": "port: 1",
    "roles/auth/tasks/main.yml": "- service: { name: auth }",
    "roles/users/tasks/main.yml": "- user: { name: ann }",
  });
  assert.equal(yaml("stacks/main.yml").services.specs, "teams/pay/ops/linux/units/*.yaml");
  assert.match(
    stdout,
    /^roles\/api starts a service: write specs\/api.yml.*roles\/api\/defaults\/main.yml, precedence: defaults/m,
  );
  assert.match(stdout, /^roles\/auth has the spec teams/m);
  assert.match(stdout, /^roles\/users starts no service/m);
});

test("with no charts it writes no Helm example, and with no inventory no service", async () => {
  const roles = await init({ "site.yml": "- hosts: all", "roles/a/tasks/main.yml": "[]" });
  assert.match(roles.stdout, /No inventory was found/);
  const charts = await init(CHART);
  assert.deepEqual(charts.yaml("stacks/main.yml"), { releases: { chart: { chart: { name: "./chart" } } } });
  for (const { root } of [roles, charts]) {
    assert.deepEqual(
      ["charts", "specs", "inventories"].filter((name) => existsSync(join(root, name))),
      [],
    );
    assert.equal((await specwave(root, ["build"])).code, 0);
  }
});

test("a manifest alone becomes a stack under its own name", async () => {
  const { root } = await init({ ...CHART, "nelmwave.yml": "releases: { db: { chart: { name: ./chart } } }" });
  assert.match((await specwave(root, ["build"])).stdout, /^Built nelmwave .*1 release/);
});

test("the GitHub workflow passes actionlint, and gives a fork no secret", requires("actionlint"), async () => {
  const { root, yaml } = await init({}, "--ci", "github");
  execFileSync("git", ["init", "-q"], { cwd: root });
  const lint = spawnSync(findTool("actionlint"), { cwd: root, encoding: "utf8" });
  assert.deepEqual([lint.status, lint.stdout], [0, ""]);
  const { on, env, jobs } = yaml(".github/workflows/specwave.yml");
  assert.deepEqual([Object.keys(on), env], [["pull_request", "push", "schedule"], { SPECWAVE_LOG_FORMAT: "console" }]);
  assert.match(jobs.drift.steps.at(-1).run, /specwave diff --detailed-exitcode/);
  assert.deepEqual(jobs.deploy.strategy.matrix.stack, ["stg", "prod"]);
  for (const job of Object.values(jobs).filter((each) => /secrets\./.test(JSON.stringify(each)))) {
    assert.match(job.if, /^github.event_name == '(push|schedule)'$|head.repo.full_name == github.repository$/);
  }
});

test("the GitLab pipeline reviews and deploys each stack, beside an existing one", async () => {
  const { yaml, stdout } = await init({ ".gitlab-ci.yml": "mine: {}" }, "--ci", "gitlab");
  const pipeline = yaml(".gitlab/specwave.yml");
  assert.deepEqual(pipeline[".specwave"].parallel.matrix, [{ SPECWAVE_STACK: ["stg", "prod"] }]);
  for (const line of Object.values(pipeline).flatMap((job) => job.script ?? job.before_script))
    execFileSync("sh", ["-n", "-c", line]);
  assert.match(stdout, /Add `include: .gitlab\/specwave.yml`/);
});

test(
  "in a subfolder, the workflow goes to the top of the repository and runs in that folder",
  requires("actionlint"),
  async () => {
    const top = initRepository(tempProject({ "ops/deploy/.keep": "" }));
    assert.equal((await specwave(join(top, "ops/deploy"), ["init", "--yes", "--ci", "github"])).code, 0);
    const lint = spawnSync(findTool("actionlint"), { cwd: top, encoding: "utf8" });
    assert.deepEqual([lint.status, lint.stdout], [0, ""]);
    const { defaults, jobs } = load(readFileSync(join(top, ".github/workflows/specwave-ops-deploy.yml"), "utf8"));
    assert.equal(defaults.run["working-directory"], "ops/deploy");
    assert.match(jobs.fork.if, /\|\| github.actor == 'dependabot\[bot\]'/);
    assert.match(jobs.deploy.steps.at(-1).run, /^exec node_modules\/.bin\/specwave up /m);

    const { run } = jobs.review.steps.find(({ name }) => name === "Preview");
    const preview = spawnSync("bash", ["-e", "-c", run], {
      env: { PATH: process.env.PATH, PULUMI_BACKEND_URL: "" },
      encoding: "utf8",
    });
    assert.deepEqual([preview.status !== 0, /PULUMI_BACKEND_URL: set this/.test(preview.stderr)], [true, true]);
  },
);

test("on GitLab, a key that was pasted without its final newline gets one", async () => {
  const { yaml } = await init({}, "--ci", "gitlab");
  const line = yaml(".gitlab/specwave.yml")[".specwave"].before_script.at(-1);
  const home = tempProject({ key: "first\r\nlast", ".ssh/config": "" });
  execFileSync("bash", ["-c", line], {
    env: { PATH: process.env.PATH, HOME: home, SSH_PRIVATE_KEY: join(home, "key") },
  });
  assert.equal(readFileSync(join(home, ".ssh/id_ed25519"), "utf8"), "first\nlast\n");
});
