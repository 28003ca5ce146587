import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { findTool } from "../../../scripts/tools/find.ts";
import { needsHost } from "../../support/hosts.ts";
import { POSTGRES_TOOLS, startPostgres } from "../../support/postgres.ts";
import { tempProject } from "../../support/project.ts";
import { PULUMI, pulumiPath } from "../../support/pulumi.ts";
import { S3_TOOLS, startS3 } from "../../support/s3.ts";
import { exists, versionsOn } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";
import { until } from "../deploy/project.ts";
import { Estate, GATE, json } from "./estate.ts";

const NEWEST = "pulumi-newest/pulumi";
const HOLDER = /the stack dev is locked by \S+@\S+ \(pid \d+, since /;

const api = (V) => ({ environments: { V }, deploy: { before_restart: GATE } });

/** Two checkouts on two machines, as far as specwave and Pulumi can tell, work on one stack. */
async function shareState(t, env, password) {
  const host = await startHost({ name: "web1" });
  t.after(() => host.stop());
  const [first, second] = [1, 2].map(() => new Estate([host], { ...env, PULUMI_HOME: tempProject() }));
  async function startHeld(V) {
    await host.run("rm -f /tmp/open /tmp/waiting");
    const run = first.service(api(V)).start("up --yes --log-level debug");
    t.after(() => run.signalAlone("SIGKILL"));
    let hasEnded = false;
    void run.ended.then(() => (hasEnded = true));
    await until("the rollout waits", () => hasEnded || exists(host, "/tmp/waiting"));
    assert.ok(!hasEnded, run.text());
    return run;
  }

  const holder = await startHeld("1");
  const refusal = await second.service(api("2")).fails("up --yes --log-level debug", HOLDER);
  await host.run("touch /tmp/open");
  assert.equal(await holder.ended, 0, holder.text());
  assert.deepEqual(await versionsOn([host], "api"), ["1"]);
  assert.deepEqual(await second.service(api("1")).actions(), {});
  assert.doesNotMatch(holder.text() + refusal.text + first.stored(), new RegExp(password));

  const killed = await startHeld("3");
  killed.signal("SIGKILL");
  await killed.ended;
  await host.run("touch /tmp/open");
  assert.match((await json(second, "status")).units[0].detail, /a run is working on it, or was killed/);
  await second.fails("forget api --yes", HOLDER);
  assert.match((await second.ok("unlock --yes")).stdout, /locked by \S+@\S+ \(pid \d+.*The lock is released/s);
  assert.equal((await first.ok("unlock")).stdout, "dev is not locked.\n");
  assert.match((await second.service(api("4")).ok("up --yes")).text, /recovering from a run that was killed/);
  assert.deepEqual(await versionsOn([host], "api"), ["4"]);

  await first.ok("rollback api --yes");
  assert.deepEqual(await versionsOn([host], "api"), ["1"]);
  assert.deepEqual(await second.actions(), { "service:api": "update" });
  assert.ok(![first, second].some(({ dir }) => existsSync(join(dir, ".specwave", "state"))));
}

describe("two checkouts share a state and its lock", needsHost, () => {
  test("on S3", requires(PULUMI, ...S3_TOOLS), async (t) => {
    const s3 = await startS3();
    t.after(() => s3.stop());
    const absent = join(tempProject(), "absent");
    const env = {
      ...s3.env,
      AWS_ENDPOINT_URL: s3.endpoint,
      AWS_CONFIG_FILE: absent,
      AWS_SHARED_CREDENTIALS_FILE: absent,
      AWS_PROFILE: undefined,
      AWS_SESSION_TOKEN: undefined,
      PULUMI_BACKEND_URL: `s3://${s3.bucket}/team?endpoint=${s3.endpoint}&s3ForcePathStyle=true&region=us-east-1`,
    };
    await shareState(t, env, s3.env.AWS_SECRET_ACCESS_KEY);
    assert.match(await (await s3.request("team/.pulumi/stacks/specwave/dev.json")).text(), /Service::api/);
  });

  test("on PostgreSQL", requires(NEWEST, ...POSTGRES_TOOLS), async (t) => {
    const postgres = await startPostgres();
    t.after(() => postgres.stop());
    const PATH = [dirname(findTool(NEWEST)), pulumiPath()].join(delimiter);
    await shareState(t, { PATH, PULUMI_BACKEND_URL: postgres.url }, postgres.password);

    const url = postgres.url.replace(postgres.password, "a%2Fcanary").replace("disable", "misspelt");
    const refusal = await new Estate([], { PATH, PULUMI_BACKEND_URL: url }).fails("status", /misspelt/);
    assert.doesNotMatch(refusal.text, /canary/);
    const rows = await postgres.query("SELECT key FROM pulumi_state");
    assert.ok(rows.some(({ key }) => key.endsWith("stacks/specwave/dev.json")));
  });
});
