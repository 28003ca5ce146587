import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { makeCertificate } from "../../../scripts/rig/cluster.ts";
import { rememberHidden } from "../../../src/core/redact.ts";
import { downloadChart } from "../../../src/helm/download.ts";
import { releaseHandler as handler } from "../../../src/releases/deploy/handler.ts";
import { LOGIN, makeSigningKey, packageChart, startRegistry, startRepository } from "../../support/chart-servers.ts";
import { chartFiles, configMap, MESSAGE } from "../../support/charts.ts";
import { tempProject, writeFiles } from "../../support/project.ts";
import {
  changes,
  RELEASE_TOOLS,
  runTool,
  spyOnHelm,
  TestRelease,
  useCluster,
  withEnv,
} from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("where a chart comes from", requires(...RELEASE_TOOLS, "docker-registry", "gpg"), () => {
  const cluster = useCluster();
  const release = (files = {}) => new TestRelease(cluster, files);
  const shelf = tempProject();
  const index = (folder = shelf, ...flags) => runTool("helm", ["repo", "index", folder, ...flags]);
  const from = (repository, name = "web", version = "1.0.0") => ({
    repositories: { shop: repository },
    chart: { name: `shop/${name}`, version },
  });
  const versionOf = async (app, fields) => (await app.preview(fields))["(chart)"];
  let certificate, key, open, registry;

  before(async () => {
    [certificate, key] = await Promise.all([makeCertificate(tempProject()), makeSigningKey()]);
    await Promise.all(["1.0.0", "1.2.0", "2.0.0", "2.1.0-rc.1"].map((version) => packageChart(shelf, "web", version)));
    await packageChart(shelf, "signed", "1.0.0", key.flags);
    await index();
    [open, registry] = await Promise.all([startRepository(shelf), startRegistry()]);
    await Promise.all(
      ["web-1.0.0", "web-1.2.0", "signed-1.0.0"].map((name) => registry.push(join(shelf, `${name}.tgz`))),
    );
  });
  beforeEach(() => handler.close());
  after(() => registry?.stop());

  test("a repository's password is on no command line, and Helm's own folders stay untouched", async () => {
    const { url } = await startRepository(shelf, { login: LOGIN });
    const [app, helm, home] = [release(), spyOnHelm(), tempProject()];
    const env = { ...helm.env, HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home, XDG_DATA_HOME: home };
    await withEnv({ ...env, KUBECACHEDIR: undefined }, () => app.up(from({ url, ...LOGIN })));
    assert.deepEqual([await app.data("web"), readdirSync(home)], [{ version: "1.0.0" }, []]);
    assert.ok(!JSON.stringify([helm.calls(), app.state, app.view]).includes(LOGIN.password));
    await assert.rejects(
      app.preview(from({ url, ...LOGIN, password: "wrong" })),
      /chart web 1.0.0 from http.*401.*username and password/s,
    );
  });

  test("a name or a version that is a secret Output is on no command line", async () => {
    const [helm, name] = [spyOnHelm(), `oci://${registry.host}/charts/web`];
    const repositories = { registry: { url: `oci+http://${registry.host}`, ...LOGIN } };
    const version = ">=1.1.7 <1.9.7";
    rememberHidden(version);
    await withEnv(helm.env, async () => {
      assert.match(await versionOf(release(), from(open.url, "web", version)), /1\.2\.0/);
      assert.match(await versionOf(release(), { repositories, chart: { name, version } }), /1\.2\.0/);
    });
    assert.ok(!helm.calls().join().includes("1.9.7"));
  });

  test("a chart is pulled once per run however many releases use it, and a pinned one not to tell that nothing changed", async () => {
    const { url, requests } = await startRepository(shelf);
    const [first, second] = [release(), release()];
    await handler.digestInputs(await first.plan(from(url)), first.context());
    assert.deepEqual(requests, []);
    await Promise.all([first, second.twin({ root: first.root })].map((app) => app.up(from(url))));
    assert.deepEqual(requests, ["index.yaml", "web-1.0.0.tgz"]);
  });

  test("a range resolves to the newest release that fits, which is shown and recorded, and a newer one is a change", async () => {
    const folder = tempProject();
    for (const name of ["web-1.2.0.tgz", "web-2.0.0.tgz", "web-2.1.0-rc.1.tgz"])
      copyFileSync(join(shelf, name), join(folder, name));
    await index(folder);
    const { url } = await startRepository(folder);
    const [app, fields] = [release(), from(url, "web", "1.x")];
    const essence = async () => handler.digestInputs(await app.plan(fields), app.context());
    await app.up(fields);
    assert.deepEqual([app.notes, app.state.chart], [["chart web 1.x resolved to 1.2.0"], "web 1.2.0"]);
    assert.equal(await versionOf(app, { ...fields, chart: { name: "shop/web" } }), "web 2.0.0\n");
    const before = await essence();

    await packageChart(folder, "web", "1.3.0");
    await index(folder);
    await handler.close();
    assert.notDeepEqual(await essence(), before);
    assert.deepEqual(changes(app.view, await app.preview(fields)).slice(0, 2), ["- web 1.2.0", "+ web 1.3.0"]);
    await assert.rejects(app.preview(from(url, "web", "9.x")), /cannot get the chart web 9.x/);
  });

  test("TLS is verified, by caFile, unless insecureSkipTLSVerify is set, and certFile logs in", async () => {
    const tls = { cert: readFileSync(certificate.certFile), key: readFileSync(certificate.keyFile) };
    const app = release({ "ca.pem": tls.cert, "key.pem": tls.key });
    const { url } = await startRepository(shelf, { tls });
    await assert.rejects(app.preview(from(url)), /certificate/);
    assert.ok(await versionOf(app, from({ url, caFile: "ca.pem" })));
    assert.ok(await versionOf(app, from({ url, insecureSkipTLSVerify: true })));
    const mutual = await startRepository(shelf, { tls: { ...tls, ca: tls.cert, requestCert: true } });
    await assert.rejects(app.preview(from({ url: mutual.url, caFile: "ca.pem" })), /cannot get the chart/);
    assert.ok(
      await versionOf(app, from({ url: mutual.url, caFile: "ca.pem", certFile: "ca.pem", keyFile: "key.pem" })),
    );
  });

  test("credentials follow a chart to another server only with passCredentials", async () => {
    const mirror = await startRepository(shelf, { login: LOGIN });
    const folder = tempProject();
    copyFileSync(join(shelf, "web-1.0.0.tgz"), join(folder, "web-1.0.0.tgz"));
    await index(folder, "--url", mirror.url);
    const { url } = await startRepository(folder, { login: LOGIN });
    await assert.rejects(release().preview(from({ url, ...LOGIN })), /401/);
    assert.ok(await versionOf(release(), from({ url, ...LOGIN, passCredentials: true })));
  });

  test("requestTimeout ends the wait for a repository that does not answer", async () => {
    const stalled = await startRepository(shelf, { stall: true });
    await assert.rejects(release().preview(from({ url: stalled.url, requestTimeout: "1s" })), /no answer within 1s/);
    stalled.stop();
  });

  test("an oci+http registry takes credentials and ranges, however the chart spells its scheme", async () => {
    const repositories = { registry: { url: `oci+http://${registry.host}`, ...LOGIN } };
    const [app, name] = [release(), `oci://${registry.host}/charts/web`];
    await app.up({ repositories, chart: { name, version: "^1" } });
    assert.deepEqual(await app.data("web"), { version: "1.2.0" });
    await assert.rejects(app.preview({ chart: { name: name.replace("oci", "oci+http") } }), /username and password/);
  });

  test("an OCI registry over TLS is trusted by caFile", async (t) => {
    const secure = await startRegistry(certificate);
    t.after(secure.stop);
    await secure.push(join(shelf, "web-1.0.0.tgz"));
    const fields = (more) => ({
      repositories: { registry: { url: `oci://${secure.host}`, ...LOGIN, ...more } },
      chart: { name: `oci://${secure.host}/charts/web`, version: "1.0.0" },
    });
    await assert.rejects(release().preview(fields()), /certificate/);
    assert.ok(await versionOf(release(), fields({ caFile: certificate.certFile })));
    assert.ok(await versionOf(release(), fields({ insecureSkipTLSVerify: true })));
  });

  test("provenance is checked as its strategy says, in a repository and in a registry", async () => {
    const [app, stranger] = [release(), await makeSigningKey()];
    const sources = [
      (name, settings) => from({ url: open.url, ...settings }, name),
      (name, settings) => ({
        repositories: { registry: { url: `oci+http://${registry.host}`, ...LOGIN, ...settings } },
        chart: { name: `oci://${registry.host}/charts/${name}`, version: "1.0.0" },
      }),
    ];
    for (const source of sources) {
      const attempt = (name, provenanceStrategy, { keyring } = key) =>
        versionOf(app, source(name, { provenanceStrategy, provenanceKeyring: keyring }));
      assert.ok(await attempt("signed", "always"));
      await assert.rejects(attempt("web", "always"), /not signed/);
      await assert.rejects(attempt("signed", "always", stranger), /signature does not verify/);
      assert.ok(await attempt("web", "if-possible"));
      await assert.rejects(attempt("signed", "if-possible", stranger), /signature does not verify/);
      assert.ok(await attempt("signed", "later", stranger));
    }
  });

  describe("a local chart", () => {
    const parent = (dependencies, others) =>
      chartFiles(
        { MESSAGE },
        { "Chart.yaml": JSON.stringify({ apiVersion: "v2", name: "app", version: "1.0.0", dependencies }), ...others },
      );
    const library = chartFiles(
      { map: configMap("from: library", "library") },
      { "Chart.yaml": "apiVersion: v2\nname: library\nversion: 0.1.0\n" },
      "library",
    );
    const linked = { name: "library", version: "0.1.0", repository: "file://../library" };

    test("gets its file, repository and OCI dependencies, and nothing is written into its folder", async () => {
      const dependencies = [
        linked,
        { name: "web", version: "1.x", repository: "@shop" },
        { name: "signed", version: "1.0.0", repository: `oci://${registry.host}/charts` },
      ];
      const app = release({ ...parent(dependencies), ...library });
      const files = readdirSync(app.root, { recursive: true });
      await app.up({ repositories: { shop: open.url, registry: { url: `oci+http://${registry.host}`, ...LOGIN } } });
      const found = await Promise.all(["library", "web", "signed"].map((name) => app.data(name)));
      assert.deepEqual(found, [{ from: "library" }, { version: "1.2.0" }, { version: "1.0.0" }]);
      assert.deepEqual(readdirSync(app.root, { recursive: true }), files);
    });

    test("takes the version in Chart.lock, and a copy under charts/ only of that very version", async () => {
      const { url, requests } = await startRepository(shelf);
      const web = (version) => [{ name: "web", version, repository: url }];
      const versionIn = async (files) => {
        const app = release(files);
        return /version: (.*)/.exec((await app.preview())[app.key("ConfigMap", "web")])[1];
      };
      const vendored = { "charts/web-1.0.0.tgz": readFileSync(join(shelf, "web-1.0.0.tgz")) };
      assert.deepEqual([await versionIn(parent(web("1.0.0"), vendored)), requests], ["1.0.0", []]);
      assert.equal(await versionIn(parent(web("1.x"), vendored)), "1.2.0");
      assert.equal(await versionIn(parent(web("2.0.0"), vendored)), "2.0.0");
      assert.equal(
        await versionIn(parent(web("1.x"), { "Chart.lock": JSON.stringify({ dependencies: web("1.0.0") }) })),
        "1.0.0",
      );
    });

    test("with skipUpdate, does not fetch a dependency's index again", async () => {
      const { url, requests } = await startRepository(shelf);
      const app = release(parent([{ name: "web", version: "1.x", repository: url }]));
      for (const _ of ["first run", "second run"]) {
        await withEnv({}, () => app.preview({ repositories: { shop: { url, skipUpdate: true } } }));
      }
      assert.deepEqual(requests, ["index.yaml", "web-1.2.0.tgz", "web-1.2.0.tgz"]);
    });

    test("may be an archive", async () => {
      const app = release({ "web.tgz": readFileSync(join(shelf, "web-2.0.0.tgz")) });
      await app.up({ chart: { name: "./web.tgz" } });
      assert.deepEqual(await app.data("web"), { version: "2.0.0" });
    });

    test("that was edited after the plan was built is refused", async () => {
      const app = release(parent([]));
      const unit = await app.plan();
      writeFiles(app.root, chartFiles({ more: configMap("a: b", "more") }));
      await assert.rejects(handler.apply(unit, undefined, app.context()), /has changed since the plan was built/);
    });

    test("once downloaded needs neither its folder nor a repository, and is the same bytes each time", async () => {
      const repository = await startRepository(shelf);
      const app = release({
        ...parent([linked, { name: "web", version: "1.x", repository: repository.url }]),
        ...library,
      });
      const [unit, planDir] = [await app.plan(), tempProject()];
      const download = (folder) => withEnv({}, () => downloadChart(unit.chart, { root: app.root, planDir: folder }));
      const downloaded = await download(planDir);
      assert.deepEqual(await download(tempProject()), downloaded);
      assert.ok(existsSync(join(planDir, downloaded.file)));
      repository.stop();
      for (const folder of ["chart", "library"]) rmSync(join(app.root, folder), { recursive: true });
      await handler.apply({ ...unit, chart: { ...unit.chart, downloaded } }, undefined, app.context({ planDir }));
      assert.deepEqual([await app.data("library"), await app.data("web")], [{ from: "library" }, { version: "1.2.0" }]);
    });
  });
});
