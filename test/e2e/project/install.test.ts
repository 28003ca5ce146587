import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { CLUSTER_TOOLS } from "../../../scripts/rig/cluster.ts";
import { startHost } from "../../../scripts/rig/host.ts";
import { exec } from "../../../src/core/exec.ts";
import { useCluster } from "../../support/cluster.ts";
import { checkTypes } from "../../support/compiler.ts";
import { needsHost } from "../../support/hosts.ts";
import { isolatedEnv, ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { pulumiPath } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";

async function run(cwd, [program, ...args], env = {}) {
  const { code, stdout, stderr } = await exec(program, args, {
    cwd,
    env: { ...isolatedEnv(), PATH: pulumiPath(), ...env },
  });
  assert.equal(code, 0, `${program} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

/** A repository of the working tree's files, with nothing built or installed. */
async function freshRepository() {
  const repository = tempProject();
  const files = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(repository, file));
  await run(repository, ["git", "init", "-q"]);
  await run(repository, ["git", "add", "."]);
  await run(repository, ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All"]);
  return repository;
}

const NPM_INSTALL = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"];

const USE_OF_EXPORTS = `import { defineStack, type StackConfig } from "specwave";
import { createEngine, parseYaml } from "specwave/ansible";
import { renderGoTemplate } from "specwave/gotemplate";
import { Platform } from "specwave/pulumi";

const stack: StackConfig = defineStack({ releases: { api: { chart: { name: "./chart" } } } });
// @ts-expect-error
defineStack({ releases: { api: { chrat: {} } } });
const jinja: string = createEngine({ ansible: "2.20", baseDir: "." }).render("{{ a | to_json }}", parseYaml("a: [1]"));
renderGoTemplate("[[ add 1 2 ]]").then((go) => console.log(Object.keys(stack), jinja, go, typeof Platform));
`;

describe("the package", { ...needsHost, ...requires("pulumi", "helm", "git", ...CLUSTER_TOOLS) }, () => {
  const cluster = useCluster();
  const installed = tempProject({ "package.json": JSON.stringify({ name: "mine", private: true }) });
  let packedFiles;

  // To install from a git URL, npm clones, builds and packs just as it does here, and then installs the archive.
  before(async () => {
    const pack = ["npm", "pack", "--json", "--prefer-offline", `git+file://${await freshRepository()}`];
    const [{ filename, files }] = Object.values(JSON.parse(await run(installed, pack)));
    packedFiles = files;
    await run(installed, [...NPM_INSTALL, `./${filename}`, "typescript@5", "@types/node@20"]);
  });

  test("is built from a git URL, and holds only what a user needs", () => {
    const tops = new Set(packedFiles.map(({ path }) => path.split("/")[0]));
    assert.deepEqual([...tops].sort(), ["LICENSE", "README.md", "bin", "dist", "package.json", "schemas", "templates"]);
  });

  /** The options that `pulumi new typescript` writes, which do not skip the libraries' declarations. */
  const PULUMI_DEFAULT = {
    target: "es2020",
    module: "commonjs",
    moduleResolution: "node",
    experimentalDecorators: true,
  };
  for (const [type, options] of [
    ["commonjs", PULUMI_DEFAULT],
    ["module", { target: "es2022", module: "nodenext", skipLibCheck: true, exactOptionalPropertyTypes: true }],
  ]) {
    test(`has types that catch mistakes, and hover text, in a ${type} project`, async () => {
      const project = tempProject({
        "package.json": JSON.stringify({ type }),
        "hosts.ini": "[web]\na log_level=info\n",
      });
      cpSync(join(ROOT, "test", "cases", "types"), project, { recursive: true });
      cpSync(join(ROOT, "examples", "charts"), join(project, "charts"), { recursive: true });
      await run(project, ["cp", "-al", join(installed, "node_modules"), "."]);
      await run(project, [
        "npx",
        "specwave",
        "types",
        "--chart=charts/app",
        "-i",
        "hosts.ini",
        "--out=specwave.gen.ts",
      ]);
      const { unexpected, compiled, withoutHover } = checkTypes(project, { ...options, strict: true });
      assert.deepEqual({ unexpected, compiled, withoutHover }, { unexpected: [], compiled: [], withoutHover: [] });
    });
  }

  for (const [type, stack] of [
    ["commonjs", "stg"],
    ["module", "prod"],
  ]) {
    test(`does the main job in a ${type} project`, async (t) => {
      const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
      const project = tempProject({ "package.json": JSON.stringify({ ...manifest, type }) });
      await run(project, ["cp", "-al", join(installed, "node_modules"), "."]);

      await run(project, ["npx", "specwave", "init", "--yes"]);
      writeFiles(project, { "use.ts": USE_OF_EXPORTS });
      await run(project, ["npx", "tsc", "--strict", "--skipLibCheck", "--module", "node16", "use.ts"]);
      assert.equal(await run(project, ["node", "use.js"]), "[ 'releases' ] [1] 3 function\n");

      const host = await startHost({ name: "worker1" });
      t.after(host.stop);
      const env = { KUBECONFIG: cluster.kubeconfig };
      writeFiles(project, { [`inventories/${stack}/hosts`]: `[workers]\n${host.inventoryLine}\n` });
      await run(project, ["npx", "specwave", "up", "-s", stack, "--yes"], env);
      assert.equal(await host.run("systemctl is-active worker"), "active\n");
      assert.equal(
        (await cluster.api.call("GET", `/api/v1/namespaces/hello-${stack}/configmaps/api`)).data.GREETING,
        "hello",
      );

      const file = `stacks/${stack}.ts`;
      writeFiles(project, { [file]: readFileSync(join(project, file), "utf8").replace('"hello" }', '"hi there" }') });
      const backend = { ...env, PULUMI_BACKEND_URL: `file://${project}/.specwave/state` };
      assert.match(
        await run(project, ["pulumi", "preview", "--diff", "-s", stack], backend),
        /GREETING.*hello.*hi there/s,
      );
    });
  }
});
