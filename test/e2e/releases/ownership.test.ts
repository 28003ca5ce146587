import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../../src/core/secret.ts";
import { releaseHandler as handler } from "../../../src/provider/release/handler.ts";
import { chartFiles, configMap, DEPLOYMENT, job, MESSAGE, secretObject } from "../../support/charts.ts";
import { changes, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("who owns a release", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates, options) => new TestRelease(cluster, chartFiles(templates), options);
  const byHelm = (app, ...flags) => app.helm("upgrade", "-i", "app", "chart", "--create-namespace", ...flags);

  test("a release that plain Helm installed is adopted with no revision, random output and secrets included", async () => {
    const map = configMap("token: {{ randAlphaNum 16 | quote }}\nurl: https://u:{{ .Values.password }}@db");
    const app = release({
      DEPLOYMENT,
      map,
      hook: job("post-install"),
      secret: secretObject("a: {{ .Values.password }}"),
    });
    await byHelm(app, "--set=replicas=2,password=hunter22");
    const [before, fields] = [await app.data(), { sets: { replicas: 2, password: secret("hunter22") } }];
    assert.deepEqual(await app.discover(fields), { view: await app.preview(fields), ours: false });
    await app.up(fields);
    assert.deepEqual([await app.revisions(), await app.data()], [["1 deployed"], before]);
    assert.equal((await app.twin().discover(fields)).ours, true);
    await app.down();
    assert.deepEqual(await app.revisions(), []);
  });

  for (const revisions of [1, 2]) {
    test(`what tells revision ${revisions} from the next is no difference`, async () => {
      const app = release({
        map: configMap('at: "{{ .Release.Revision }} {{ .Release.IsUpgrade }}"', "r{{ .Release.Revision }}"),
      });
      for (let count = 0; count < revisions; count++) await byHelm(app);
      await app.up();
      assert.equal((await app.revisions()).length, revisions);
    });
  }

  test("one that differs shows the difference, and needs consent", async () => {
    const app = release({ MESSAGE });
    await byHelm(app, "--set=message=theirs", "--server-side=false");
    assert.deepEqual(changes((await app.discover()).view, await app.preview()), [
      "- message: theirs",
      "+ message: hello",
    ]);
    await assert.rejects(app.up(), /specwave did not deploy it.*--adopt/s);
    assert.deepEqual([await app.data(), (await app.discover()).ours], [{ message: "theirs" }, false]);
    await app.up({ adopt: true });
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("a changed password is a difference though only its salted hash is rendered", async () => {
    const app = release({ secret: secretObject('auth: {{ htpasswd "u" .Values.password | quote }}') });
    await app.up({ sets: { password: "first" } });
    await app.twin().up({ sets: { password: "second" } });
    assert.deepEqual(await app.revisions(), ["1 superseded", "2 deployed"]);
  });

  test("with the state lost, this stack's release needs no consent and another stack's does", async () => {
    const app = release({ MESSAGE });
    await app.up();
    await app.twin().up({ sets: { message: "same stack" } });
    const other = app.twin({ stack: "other" });
    await assert.rejects(other.up(), /belongs to another stack/);
    await other.up({}, { adopt: true });
    await assert.rejects(app.up({ sets: { message: "mine" } }), /belongs to another stack/);
    await app.down();
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("a respelt name uninstalls nothing, even after a rollback to a revision of the old name", async () => {
    const short = release({ MESSAGE }, { name: "respelt", namespace: "default", id: "respelt" });
    const long = short.twin();
    const placeOf = async (app) => handler.place(await app.plan(), app.context());
    assert.equal(await placeOf(short), await placeOf(long));
    await short.up();
    await long.up();
    await short.down();
    assert.deepEqual(await long.revisions(), ["1 deployed"]);
    await long.up({ sets: { message: "new" } });
    await long.rollback();
    await short.down();
    assert.deepEqual(await long.data(), { message: "hello" });
    await long.down();
    assert.equal(await long.data(), undefined);
  });

  test("forget drops the stamp and stops nothing", async () => {
    const app = release({ MESSAGE });
    await app.up();
    assert.equal(await app.forget(), undefined);
    assert.deepEqual([(await app.discover()).ours, await app.revisions()], [false, ["1 deployed"]]);
  });

  test("a release that someone installed anew under our name is not ours to remove", async () => {
    const app = release({ MESSAGE });
    await app.up();
    await app.helm("uninstall", "app");
    await byHelm(app);
    await app.down();
    assert.match(app.notes.at(-1), /not uninstalled: it now belongs to someone else/);
    assert.ok(await app.data());
  });

  test("a state from a newer specwave is refused", async () => {
    const app = release({ MESSAGE });
    await app.up();
    app.state = { ...app.state, format: 2 };
    await assert.rejects(app.down(), /written by a newer specwave/);
  });
});
