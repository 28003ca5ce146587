import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { LOGIN, packageChart, startRepository } from "../../support/chart-servers.ts";
import { POSTGRES_TOOLS, startPostgres } from "../../support/postgres.ts";
import { specwave, tempProject } from "../../support/project.ts";
import { PULUMI, pulumiPath } from "../../support/pulumi.ts";
import { RELEASE_TOOLS, runTool, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("a release on the command line", requires(PULUMI, ...RELEASE_TOOLS, ...POSTGRES_TOOLS), () => {
  const cluster = useCluster();

  test("a downloaded plan deploys with no repository and no kubeconfig, and no password is stored or printed", async (t) => {
    const [shelf, postgres] = [tempProject(), await startPostgres()];
    t.after(postgres.stop);
    await packageChart(shelf, "web", "1.2.0");
    await runTool("helm", ["repo", "index", shelf]);
    const repository = await startRepository(shelf, { login: LOGIN });
    const stack = {
      repositories: { shop: { url: repository.url, ...LOGIN } },
      releases: { "web@cli": { chart: { name: "shop/web", version: "1.x" }, driverURL: postgres.url } },
    };
    const root = tempProject({ "stacks/dev.yml": JSON.stringify(stack) });
    const connection = [
      "--kube-api-server",
      cluster.server,
      "--kube-ca",
      cluster.caFile,
      "--kube-token",
      cluster.token,
    ];
    let printed = "";
    async function run(...args) {
      const { code, stdout, stderr } = await specwave(root, [...args, "--log-level=debug"], {
        env: { PATH: pulumiPath() },
      });
      printed += stdout + stderr;
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    }
    const deployed = () => cluster.api.call("GET", "/api/v1/namespaces/cli/configmaps/web");

    await run("build", "--download-charts", "--output", "plan");
    repository.stop();
    rmSync(join(root, "stacks/dev.yml"));
    assert.match(await run("diff", "--plan", "plan", ...connection), /\+ web 1\.2\.0/);
    await run("up", "--plan", "plan", "--yes", ...connection);
    assert.deepEqual((await deployed()).data, { version: "1.2.0" });
    assert.deepEqual(await postgres.query("SELECT status FROM releases_v1"), [{ status: "deployed" }]);

    const entries = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = entries.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
    await run("down", "--plan", "plan", "--yes", ...connection);
    assert.deepEqual([await deployed(), await postgres.query("SELECT status FROM releases_v1")], [undefined, []]);
    for (const secret of [LOGIN.password, postgres.password, cluster.token]) {
      assert.ok(!(printed + stored).includes(secret), `${secret} was printed or stored`);
    }
  });
});
