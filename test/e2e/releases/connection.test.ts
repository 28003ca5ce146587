import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startCluster } from "../../../scripts/rig/cluster.ts";
import { kubeEnvironment } from "../../../src/cli/kube-options.ts";
import { chartFiles, MESSAGE } from "../../support/charts.ts";
import { POSTGRES_TOOLS, startPostgres } from "../../support/postgres.ts";
import { tempProject } from "../../support/project.ts";
import { RELEASE_TOOLS, spyOnHelm, TestRelease, useCluster, withEnv } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

/** A kubeconfig with a context for each of `clusters`, the first being current. */
function kubeconfig(clusters, { user, namespace, files } = {}) {
  const entries = Object.entries(clusters);
  const config = {
    "current-context": entries[0][0],
    clusters: entries.map(([name, { server, caFile }]) => ({
      name,
      cluster: { server, "certificate-authority": caFile },
    })),
    users: entries.map(([name, { token }]) => ({ name, user: user ?? { token } })),
    contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: name, namespace } })),
  };
  return { KUBECONFIG: join(tempProject({ config: JSON.stringify(config), ...files }), "config") };
}

describe("reaching a release", requires(...RELEASE_TOOLS, ...POSTGRES_TOOLS), () => {
  const cluster = useCluster();
  const release = (options) => new TestRelease(cluster, chartFiles({ MESSAGE }), options);

  describe("among two clusters", () => {
    let second;
    before(async () => {
      second = await startCluster();
    });
    after(() => second?.stop());

    test("each release goes to the context that it names", async () => {
      const here = release({ namespace: "both" });
      const there = new TestRelease(second, {}, { root: here.root, namespace: "both", id: "app@both@second" });
      await withEnv(kubeconfig({ first: cluster, second }), async () => {
        await Promise.all([here.up({ sets: { message: "here" } }), there.up({ sets: { message: "there" } })]);
        assert.deepEqual([await here.data(), await there.data()], [{ message: "here" }, { message: "there" }]);
        await there.down();
        assert.deepEqual([await here.revisions(), await there.revisions()], [["1 deployed"], []]);
      });
    });

    test("a kubeconfig that now points to another cluster is refused, and the release can still be forgotten", async () => {
      const app = release();
      await app.up();
      await withEnv(kubeconfig({ second }), async () => {
        for (const attempt of [app.up(), app.down(), app.rollback(1)].map((each) => each.catch(String))) {
          assert.match(await attempt, /was deployed to the cluster at \S+, but the kubeconfig now points to/);
        }
        assert.equal(await app.forget(), undefined);
      });
      assert.equal(await second.api.call("GET", `/api/v1/namespaces/${app.namespace}`), undefined);
    });

    test("another cluster at the same address is refused", async () => {
      const app = release();
      await app.up();
      app.state = { ...app.state, cluster: { ...app.state.cluster, uid: "the one that was there before" } };
      await assert.rejects(app.down(), /now points to another cluster/);
    });
  });

  test("a release without a namespace takes the context's, and refuses a change of it", async () => {
    const app = release({ id: "app", namespace: "from-context" });
    await withEnv(kubeconfig({ cluster }, { namespace: "from-context" }), () => app.up());
    assert.ok(await app.data());
    await assert.rejects(app.up(), /deployed to the namespace from-context, but the kubeconfig now points to default/);
  });

  test("flags alone reach a cluster, and the token is on no command line", async () => {
    const [app, helm] = [release(), spyOnHelm()];
    const flags = { kubeApiServer: cluster.server, kubeCa: cluster.caFile, kubeToken: cluster.token, kubeQpsLimit: 50 };
    await withEnv({ KUBECONFIG: join(app.root, "none"), ...kubeEnvironment(flags), ...helm.env }, () => app.up());
    assert.ok(await app.data());
    assert.ok(!JSON.stringify([helm.calls(), app.state]).includes(cluster.token));
  });

  test("Helm's own variables cannot send it elsewhere", async () => {
    const app = release();
    await withEnv({ HELM_KUBECONTEXT: "other", HELM_KUBETOKEN: "wrong", HELM_DRIVER: "memory" }, () => app.up());
    assert.deepEqual(await app.revisions(), ["1 deployed"]);
  });

  test("a kubeconfig's credential program and client certificate both log in", async () => {
    const answer = {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      kind: "ExecCredential",
      status: { token: cluster.token },
    };
    const env = [{ name: "ANSWER", value: JSON.stringify(answer) }];
    const exec = { apiVersion: answer.apiVersion, command: "printenv", args: ["ANSWER"], env };
    const app = release();
    await withEnv(kubeconfig({ cluster }, { user: { exec } }), () => app.up());

    await app.kubectl("create", "rolebinding", "rig", "--clusterrole=admin", "--user=rig");
    await app.kubectl("create", "role", "all", "--verb=*", "--resource=configmaps,secrets");
    await app.kubectl("create", "rolebinding", "all", "--role=all", "--user=rig");
    const files = { "key.pem": readFileSync(join(dirname(cluster.caFile), "key.pem")) };
    const user = { "client-certificate": cluster.caFile, "client-key": "key.pem" };
    await withEnv(kubeconfig({ cluster }, { user, files }), () => app.up({ sets: { message: "one namespace only" } }));
    assert.deepEqual(await app.data(), { message: "one namespace only" });
  });

  test("a wrong token, or acting as someone without rights, is an error and no offline preview", async () => {
    const app = release();
    await withEnv(kubeEnvironment({ kubeToken: "wrong" }), () =>
      assert.rejects(app.preview(), /does not accept our credentials/),
    );
    const nobody = kubeEnvironment({ kubeImpersonateUser: "intern", kubeImpersonateGroup: [] });
    await withEnv(nobody, () => assert.rejects(app.preview(), /User "intern" cannot list/));
    const admin = kubeEnvironment({ kubeImpersonateUser: "intern", kubeImpersonateGroup: ["a", "system:masters"] });
    await withEnv(admin, () => app.up());
    assert.ok(await app.data());
  });

  test("the server's certificate is checked unless that is turned off", async () => {
    const app = release();
    const flags = { kubeApiServer: cluster.server, kubeToken: cluster.token };
    const env = (more) => ({ KUBECONFIG: join(app.root, "none"), ...kubeEnvironment({ ...flags, ...more }) });
    await withEnv(env({ verifyKubeTls: true }), () => assert.rejects(app.up(), /self-signed certificate/));
    await withEnv(env({ verifyKubeTls: false }), () => app.up());
    assert.ok(await app.data());
  });

  test("a proxy carries both our requests and Helm's", async () => {
    const [agents, sockets] = [new Set(), []];
    const proxy = createServer().on("connect", (request, socket) => {
      agents.add(request.headers["user-agent"]?.startsWith("Go") ? "helm" : "specwave");
      const upstream = connect(Number(new URL(cluster.server).port), "127.0.0.1");
      for (const each of [socket, upstream]) sockets.push(each.on("error", () => {}));
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(upstream).pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const env = kubeEnvironment({ kubeProxyUrl: `http://127.0.0.1:${proxy.address().port}` });
    await withEnv(env, () => release().up()).finally(() => {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    });
    assert.deepEqual([...agents].sort(), ["helm", "specwave"]);
  });

  test("kubernetes://configmaps keeps the history in ConfigMaps, and a change of driver is refused", async () => {
    const app = release();
    await app.up({ driverURL: "kubernetes://configmaps" });
    await app.up({ driverURL: "kubernetes://configmaps", sets: { message: "two" } });
    assert.deepEqual([await app.revisions("configmaps"), await app.revisions()], [["1 superseded", "2 deployed"], []]);
    await assert.rejects(
      app.up(),
      /history of app is in kubernetes:\/\/configmaps, and kubernetes:\/\/secrets has none/,
    );
    await app.down();
    assert.deepEqual(await app.revisions("configmaps"), []);
  });

  describe("whose history is in PostgreSQL", () => {
    let postgres;
    before(async () => {
      postgres = await startPostgres();
    });
    after(() => postgres?.stop());
    const rowsOf = async ({ namespace }) => {
      const rows = await postgres.query("SELECT version, status FROM releases_v1 WHERE namespace = $1 ORDER BY 1", [
        namespace,
      ]);
      return rows.map(({ version, status }) => `${version} ${status}`);
    };

    test("psql:// installs, upgrades, rolls back and uninstalls, with its password kept out of sight", async () => {
      const [app, helm] = [release(), spyOnHelm()];
      const driverURL = postgres.url.replace("postgres:", "psql:");
      await withEnv(helm.env, () => app.up({ driverURL, labels: { tier: "db" } }));
      await app.up({ driverURL, labels: { tier: "web" }, sets: { message: "two" } });
      await app.rollback();
      assert.deepEqual(
        [await rowsOf(app), await app.revisions()],
        [["1 superseded", "2 superseded", "3 deployed"], []],
      );
      const labels = await postgres.query("SELECT value FROM custom_labels_v1 WHERE key = 'tier' ORDER BY releaseKey");
      assert.deepEqual(
        labels.map(({ value }) => value),
        ["db", "web", "db"],
      );
      assert.deepEqual(
        (await app.history()).map(({ user }) => user),
        ["tester", "tester", "tester"],
      );
      assert.ok(!JSON.stringify([helm.calls(), { ...app.state, secrets: null }]).includes(postgres.password));
      await app.down();
      assert.deepEqual([await rowsOf(app), await app.data()], [[], undefined]);
    });

    test("postgresql:// takes its password from PGPASSWORD, and recovers a pending revision", async () => {
      const app = release();
      const driverURL = postgres.url.replace("postgres:", "postgresql:").replace(`:${postgres.password}`, "");
      await assert.rejects(app.up({ driverURL }), /PGPASSWORD/);
      await withEnv({ PGPASSWORD: postgres.password }, async () => {
        await app.up({ driverURL });
        await postgres.query("UPDATE releases_v1 SET status = 'pending-install' WHERE namespace = $1", [app.namespace]);
        await app.up({ driverURL }, { refresh: true });
      });
      assert.deepEqual([await rowsOf(app), app.state.secrets], [["1 failed", "2 deployed"], undefined]);
    });
  });
});
