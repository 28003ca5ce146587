import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../../src/core/secret.ts";
import { releaseHandler as handler } from "../../../src/releases/deploy/handler.ts";
import {
  CLAIM_SPEC,
  chartFiles,
  configMap,
  DEPLOYMENT,
  EXTRA,
  job,
  MESSAGE,
  secretObject,
} from "../../support/charts.ts";
import { writeFiles } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, TestRelease, useBoundClaims, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("who owns a release", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  useBoundClaims(cluster);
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
    assert.deepEqual(await app.discover(fields), { snapshot: await app.preview(fields), ours: false });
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
    assert.deepEqual(changes((await app.discover()).snapshot, await app.preview()), [
      "- message: theirs",
      "+ message: hello",
    ]);
    await assert.rejects(app.up(), /deployed already, not by this stack.*--adopt/s);
    await assert.rejects(app.apply(), /specwave did not deploy it.*--adopt/s);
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
    await assert.rejects(other.up(), /deployed already, by another stack/);
    await assert.rejects(other.apply(), /belongs to another stack/);
    await other.up({}, { adopt: true });
    await assert.rejects(app.up({ sets: { message: "mine" } }), /belongs to another stack/);
    await app.down();
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("another stack's release is refused though it is equal, also when it was stamped after the preview", async () => {
    const prod = release({ MESSAGE });
    const staging = prod.twin({ stack: "staging" });
    assert.equal(await staging.discover(), undefined);
    await prod.up();
    assert.equal((await staging.discover()).foreign, true);
    await assert.rejects(staging.apply(), /belongs to another stack/);
    assert.equal((await prod.twin().discover()).ours, true);
    await staging.up({}, { adopt: true });
    assert.match((await prod.effects()).notes.join(), /another stack has taken it over/);
    await assert.rejects(prod.apply(), /belongs to another stack/);
  });

  const ROLE = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "{{ .Values.role }}", labels: { by: "{{ .Release.Name }}.{{ .Release.Namespace }}" } }
`;
  const FIXED = DEPLOYMENT.replaceAll("{{ .Release.Name }}", "web");
  const holderOf = ({ metadata: { annotations } }) =>
    `${annotations["meta.helm.sh/release-name"]}@${annotations["meta.helm.sh/release-namespace"]}`;

  test("a preview names an object that no release, another stack's or a staying one holds", async () => {
    const first = release({ MESSAGE, EXTRA });
    const [second, fields] = [first.twin({ name: "second" }), { sets: { extra: true } }];
    await first.up(fields);
    const staying = [first, second];
    const held = /ConfigMap\/\S+\/extra exists already, and belongs to the release app@/;
    await assert.rejects(second.effects(fields, { staying }), held);
    await assert.rejects(second.effects(fields), held);
    await assert.rejects(second.twin({ stack: "other" }).effects(fields, { staying: [] }), /of another stack/);
    assert.deepEqual((await second.effects({ ...fields, forceAdoption: true })).deletions, []);
    await first.kubectl("create", "configmap", "second");
    await assert.rejects(second.effects(), /ConfigMap\/\S+\/second exists already, and belongs to no release/);
  });

  test("a preview names an object that two new releases both have", async () => {
    const first = release({ shared: configMap("a: b", "shared") });
    await first.effects();
    await assert.rejects(first.twin({ name: "second" }).effects(), /shared is also in the release app@/);
  });

  test("an object may move between two releases that both stay", async () => {
    const giver = release({ MESSAGE, EXTRA });
    const taker = giver.twin({ name: "taker" });
    const [fields, options] = [{ sets: { extra: true } }, { staying: [giver, taker] }];
    await giver.up(fields);
    await giver.effects({}, options);
    await taker.effects(fields, options);
    await giver.up({}, options);
    await taker.up(fields, options);
    assert.equal(holderOf(await taker.get("configmaps", "extra")), taker.id);
  });

  for (const autoRollback of [false, true]) {
    test(`a renamed release takes over its objects, and gives them back if it fails${autoRollback ? " and is undone" : ""}`, async () => {
      const old = release({ MESSAGE, FIXED, job: `{{ if .Values.jobTag }}\n${job()}{{ end }}` });
      const renamed = old.twin({ name: "renamed" });
      const options = { staying: [renamed] };
      await old.up();
      const { uid } = (await old.get("deployments", "web")).metadata;
      assert.match((await renamed.effects({}, options)).notes.join(), /Deployment web is taken over from app@/);
      await assert.rejects(renamed.up({ autoRollback, sets: { tag: "2", jobTag: "fail" } }, options), /exit code 1/);
      assert.equal(holderOf(await old.get("deployments", "web")), old.id);
      assert.deepEqual([await old.refresh(), old.state.owed], [old.view, []]);

      await renamed.up({ sets: { tag: "2" } }, options);
      await old.down();
      const web = await old.get("deployments", "web");
      assert.deepEqual([web.metadata.uid, holderOf(web), await old.data()], [uid, renamed.id, undefined]);
      assert.deepEqual([await renamed.refresh(), renamed.state.owed], [renamed.view, []]);
    });
  }

  test("a rename that is taken back before the old release has gone leaves it its objects", async () => {
    const old = release({ FIXED });
    const renamed = old.twin({ name: "renamed" });
    await old.up();
    await renamed.up({ sets: { tag: "2" } }, { staying: [renamed] });
    await renamed.down({ staying: [old] });
    assert.equal(holderOf(await old.get("deployments", "web")), old.id);
    assert.deepEqual([await old.refresh(), old.state.owed], [old.view, []]);
  });

  test("a release that moves to another namespace takes its cluster-wide objects, and names the claims it leaves", async () => {
    const old = release({ ROLE });
    const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: data }\n";
    writeFiles(old.root, { "chart/templates/claim.yaml": claim + CLAIM_SPEC });
    const moved = old.twin({ namespace: `${old.namespace}-new` });
    const [fields, options] = [{ sets: { role: old.namespace } }, { staying: [moved] }];
    await old.up(fields);
    assert.deepEqual((await moved.effects(fields, options)).deletions, [old.key("PersistentVolumeClaim", "data")]);
    await moved.up(fields, options);
    await old.down();
    const role = await cluster.api.call("GET", `/apis/rbac.authorization.k8s.io/v1/clusterroles/${old.namespace}`);
    assert.equal(holderOf(role), moved.id);
  });

  test("a respelt name uninstalls nothing, even after a rollback to a revision of the old name", async () => {
    const short = release({ MESSAGE }, { name: "respelt", namespace: "default", id: "respelt" });
    const long = short.twin();
    const placeOf = async (app) => handler.physicalId(await app.plan(), app.context());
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
