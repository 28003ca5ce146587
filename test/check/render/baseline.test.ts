import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { commitAll, runGit } from "../../../scripts/rig/estate.ts";
import { project, readTree, spec, stackWith } from "../../specs/build/support.ts";
import { ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { check, checkJson, repository } from "./support.ts";

const withLevel = (level) => ({ "specs/api.yml": spec(`environments: |\n  LEVEL=${level}`) });
const baseLevel = async (root, args?, options?) =>
  (await checkJson(root, args, options)).results[0].changes?.[0].removed[0];

/** main: start, then later. release: start, release. HEAD, on feature: start, release, feature. */
function branches() {
  const root = repository(withLevel("start"));
  for (const [branch, from, level] of [
    ["release", "main", "release"],
    ["main", "main", "later"],
    ["feature", "release", "feature"],
  ]) {
    runGit(root, "checkout", "--quiet", "-B", branch, from);
    writeFiles(root, withLevel(level));
    commitAll(root);
  }
  return root;
}

test("the baseline is where HEAD left the default branch, or the target that GitHub or GitLab names", async () => {
  const root = branches();
  assert.equal(await baseLevel(root), "LEVEL=start");
  assert.equal(await baseLevel(root, [], { env: { GITHUB_BASE_REF: "release" } }), "LEVEL=release");
  assert.equal(
    await baseLevel(root, [], { env: { CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "release", CI_DEFAULT_BRANCH: "main" } }),
    "LEVEL=release",
  );
  assert.equal(await baseLevel(root, ["--base", "main"]), "LEVEL=later");
});

test("a shallow clone gets the git fetch to run, and that makes it work", async () => {
  const [origin, clone] = [branches(), tempProject()];
  runGit(origin, "checkout", "--quiet", "main");
  runGit(clone, "clone", "--quiet", "--depth=1", "--branch=feature", `file://${origin}`, ".");
  assert.equal((await check(clone)).code, 1);
  const env = { GITHUB_BASE_REF: "main" };
  const { code, stderr } = await check(clone, [], { env });
  assert.equal(code, 1);
  runGit(clone, .../`git (fetch .*?)`/.exec(stderr)[1].split(" "));
  assert.equal(await baseLevel(clone, [], { env }), "LEVEL=start");
});

test("outside a repository, or with an unknown revision, it fails and says why", async () => {
  const outside = await check(project(withLevel("a")));
  const unknown = await check(repository(withLevel("a")), ["--base=--output=x"]);
  assert.deepEqual([outside.code, outside.stdout, unknown.code, unknown.stdout], [1, "", 1, ""]);
  assert.match(outside.stderr, /is not in a git repository/);
  assert.match(unknown.stderr, /"--output=x" is not a revision/);
});

test("the working tree, the index and the repository stay as they were, and no copy is left", async () => {
  const root = repository(withLevel("a"), withLevel("staged"));
  runGit(root, "add", "--all");
  writeFiles(root, withLevel("b"));
  const [before, TMPDIR] = [readTree(root), tempProject()];
  assert.equal((await check(root, [], { env: { TMPDIR } })).code, 2);
  assert.deepEqual([readTree(root), readdirSync(TMPDIR)], [before, []]);
});

test("the name of the repository's folder stays text", async () => {
  const root = join(tempProject(), `a "b" 'c' $(touch ran) $HOME *`);
  cpSync(repository(withLevel("a"), withLevel("b")), root, { recursive: true });
  assert.equal(await baseLevel(root), "LEVEL=a");
  assert.ok(!existsSync(join(root, "ran")));
});

test("an interrupt leaves no copy behind", async () => {
  const [TMPDIR, marks] = [tempProject(), tempProject()];
  const slow = `import { writeFileSync } from "node:fs";\nwriteFileSync("${marks}/started", "");\nawait new Promise((done) => setTimeout(done, 60_000));`;
  const root = repository({ ...withLevel("a"), "stacks/prod.yml": stackWith("filters: slow.mjs"), "slow.mjs": slow });
  const child = spawn(process.execPath, [join(ROOT, "bin/specwave.js"), "render-check", "--base=HEAD"], {
    cwd: root,
    env: { ...process.env, TMPDIR },
  });
  const ended = once(child, "exit");
  while (!existsSync(join(marks, "started")) && child.exitCode === null) await setTimeout(50);
  child.kill("SIGINT");
  assert.deepEqual(await ended, [null, "SIGINT"]);
  assert.deepEqual(
    readdirSync(TMPDIR).filter((name) => name.startsWith("specwave-check")),
    [],
  );
});

test("a project in a subfolder is compared with the baseline's files outside it too", async () => {
  const top = tempProject({ "shared/vars.yml": "level: a" });
  cpSync(
    project({
      ...withLevel("{{ level }} {{ playbook_dir }}"),
      "stacks/prod.yml": stackWith("vars: ../shared/vars.yml"),
    }),
    join(top, "infra"),
    { recursive: true },
  );
  commitAll(top);
  assert.deepEqual((await checkJson(join(top, "infra/specs"))).verdicts, { api: "IDENTICAL" });
  writeFiles(top, { "shared/vars.yml": "level: b" });
  assert.equal(await baseLevel(join(top, "infra")), `LEVEL=a ${top}/infra`);
});

test("ignored files come from the working tree, and untracked ones beside them do not", async () => {
  const root = repository(
    {
      ...withLevel("{{ local }} {{ extra | default('none') }}"),
      ".gitignore": "local.yml\n",
      ".gitattributes": "specs export-ignore\n",
    },
    { "inventory/group_vars/all/local.yml": "local: mine", "inventory/group_vars/all/new.yml": "extra: new" },
  );
  assert.equal(await baseLevel(root), "LEVEL=mine none");
});

test("removing the copy leaves the ignored folders that it linked to, and copes with any name", async () => {
  const root = repository({ ...withLevel("a"), ".gitignore": "cache\n" }, { "cache/deep/kept.txt": "mine" });
  const temp = tempProject({});
  const run = async () => (await check(root, ["--base", "HEAD"], { env: { TMPDIR: temp } })).code;
  assert.equal(await run(), 0);
  writeFileSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from([0xff])]), "not UTF-8");
  commitAll(root);
  assert.equal(await run(), 0);
  assert.deepEqual(readTree(join(root, "cache")), { "deep/kept.txt": "mine" });
  assert.deepEqual(readdirSync(temp), []);
});

test("stacks that share spec files each decide which of them are fragments", async () => {
  const root = repository({
    "stacks/prod.yml": stackWith(),
    "stacks/stg.yml": stackWith(),
    "stacks/test.yml": "services: { inventory: inventory, specs: [specs/inner.yml] }\n",
    "specs/api.yml": spec("spec_import: [outer.yml]"),
    "specs/outer.yml": "service: { spec_import: [inner.yml] }\n",
    "specs/inner.yml": "service: { description: shared }\n",
  });
  const { results } = await checkJson(root);
  assert.deepEqual(
    results.map(({ stack, unit, verdict }) => `${stack} ${unit} ${verdict}`),
    ["prod api IDENTICAL", "stg api IDENTICAL", "test inner BOTH-FAIL"],
  );
});

test("a checkout's line endings are no difference", async () => {
  const files = {
    "specs/api.yml": spec("files: { /x: { src: x.txt, template: false } }"),
    "x.txt": "a\r\n",
    ".gitattributes": "*.txt text eol=crlf\n",
  };
  assert.deepEqual((await checkJson(repository(files))).verdicts, { api: "IDENTICAL" });
});

test("the time of a template that has not changed is no difference", async () => {
  const root = repository({ "specs/api.yml": spec("files: { /x: { src: x.j2 } }"), "x.j2": "{{ template_mtime }}" });
  utimesSync(join(root, "x.j2"), 1e9, 1e9);
  assert.deepEqual((await checkJson(root)).verdicts, { api: "IDENTICAL" });
});

test("a submodule is read at the baseline's commit", async () => {
  const shared = commitAll(tempProject({ "vars.yml": "level: a" }));
  const root = repository({ ...withLevel("{{ level }}"), "stacks/prod.yml": stackWith("vars: shared/vars.yml") });
  runGit(root, "submodule", "add", shared, "shared");
  commitAll(root);
  writeFiles(root, { "shared/vars.yml": "level: b" });
  assert.equal(await baseLevel(root), "LEVEL=a");
});

test("a TypeScript stack at the baseline has its own imports and files, and the working tree's packages", async () => {
  const stack = `import { readFileSync } from "node:fs";
import { prefix } from "naming";
import { defineStack } from "specwave";
import { level } from "../lib/level.ts";
const environments = \`LEVEL=\${prefix}\${level}\${readFileSync("suffix.txt")}\\n\`;
export default defineStack({ services: { inventory: "inventory", specs: [{ name: "api", group: "web", environments }] } });`;
  const root = repository(
    {
      "stacks/prod.yml": undefined,
      "stacks/prod.ts": stack,
      "lib/level.ts": "export const level = 'a';",
      "suffix.txt": "1",
    },
    {
      "lib/level.ts": "export const level = 'b';",
      "suffix.txt": "2",
      "node_modules/naming/index.js": "exports.prefix = 'x-';",
    },
  );
  const [{ removed, added }] = (await checkJson(root)).results[0].changes;
  assert.deepEqual([removed, added], [["LEVEL=x-a1"], ["LEVEL=x-b2"]]);
});

test("an absolute path into the working tree cannot pass an edit off as IDENTICAL", async () => {
  const root = repository({ ...withLevel("{{ level }}"), "vars.yml": "level: a" });
  writeFiles(root, { "stacks/prod.yml": stackWith(`vars: ${root}/vars.yml`) });
  commitAll(root);
  writeFiles(root, { "vars.yml": "level: b" });
  const { code, stderr } = await check(root);
  assert.equal(code, 1);
  assert.match(stderr, /the baseline reads vars\.yml from the working tree/);
});

test("a committed file of extra vars is compared like any other", async () => {
  const root = repository({ ...withLevel("{{ level }}"), "extra.yml": "level: a" }, { "extra.yml": "level: b" });
  assert.equal(await baseLevel(root, ["-e", "@extra.yml"]), "LEVEL=a");
});

test("a project that git ignores has no baseline", async () => {
  const top = commitAll(tempProject({ ".gitignore": "infra\n" }));
  cpSync(project(withLevel("a")), join(top, "infra"), { recursive: true });
  const { code, stderr } = await check(join(top, "infra"));
  assert.equal(code, 1);
  assert.match(stderr, /git ignores/);
});
