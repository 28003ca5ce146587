import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { CLUSTER_TOOLS, startCluster } from "../../../scripts/rig/cluster.ts";
import { startHost } from "../../../scripts/rig/host.ts";
import { exec } from "../../../src/core/exec.ts";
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
  let repository;
  let cluster;
  before(async () => {
    [repository, cluster] = await Promise.all([freshRepository(), startCluster()]);
  });
  after(() => cluster?.stop());

  async function packed() {
    await run(repository, ["npm", "ci", "--prefer-offline", "--ignore-scripts"]);
    const [{ filename, files }] = Object.values(JSON.parse(await run(repository, ["npm", "pack", "--json"])));
    const tops = new Set(files.map(({ path }) => path.split("/")[0]));
    assert.deepEqual([...tops].sort(), ["LICENSE", "README.md", "bin", "dist", "package.json", "schemas", "templates"]);
    return join(repository, filename);
  }

  for (const [from, type, stack, source] of [
    ["a git URL", "commonjs", "stg", async () => `git+file://${repository}`],
    ["npm pack", "module", "prod", packed],
  ]) {
    test(`installs from ${from} into a ${type} project, and does the main job there`, async (t) => {
      const project = tempProject({ "package.json": JSON.stringify({ name: "mine", private: true, type }) });
      await run(project, [...NPM_INSTALL, await source(), "typescript@5", "@types/node@20"]);

      writeFiles(project, { "use.ts": USE_OF_EXPORTS });
      await run(project, ["npx", "tsc", "--strict", "--skipLibCheck", "--module", "node16", "use.ts"]);
      assert.equal(await run(project, ["node", "use.js"]), "[ 'releases' ] [1] 3 function\n");

      const host = await startHost({ name: "worker1" });
      t.after(host.stop);
      const env = { KUBECONFIG: cluster.kubeconfig };
      await run(project, ["npx", "specwave", "init", "--yes"]);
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
