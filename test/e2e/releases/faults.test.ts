// Cuts a run short at each of its writes to the API server, and checks that one more run puts everything right.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { build } from "esbuild";
import { startApiProxy } from "../../support/api-proxy.ts";
import { chartFiles, configMap, DEPLOYMENT, job, MESSAGE } from "../../support/charts.ts";
import { SEED, STRIDE } from "../../support/faults.ts";
import { ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { eventually, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

/** Whether the write that is cut reaches the server first. */
const landsFirst = (step) => Math.imul(SEED * 7919 + step, 0x9e3779b1) < 0;

const CHART = chartFiles({
  DEPLOYMENT,
  MESSAGE,
  only: configMap("a: b", "only-{{ .Values.message }}"),
  hook: job("post-install"),
});
const fields = (message) => ({ sets: { message, tag: message } });

async function assertDeployed(app, message) {
  const { items } = await app.get("configmaps", "");
  assert.deepEqual(items.map(({ metadata }) => metadata.name).sort(), ["app", `only-${message}`]);
  assert.deepEqual(await app.data(), { message });
  assert.equal((await app.get("deployments")).spec.template.spec.containers[0].image, `app:${message}`);
  assert.equal((await app.get("jobs", "post-install")).status.succeeded, 1);
  const unsettled = (await app.revisions()).filter((revision) => !/superseded|failed/.test(revision));
  assert.deepEqual(unsettled, [`${app.state.revision} deployed`]);
  assert.equal((await app.status()).state, "deployed");
}

/** The run after the fault asks for something else again, so that leftovers of the cut run show. */
async function converge(app) {
  await app.apply(fields("last"), { refresh: true });
  await assertDeployed(app, "last");
}

const applyCall = async (app) => ["apply", await app.plan(fields("cut")), app.state];

const OPERATIONS = {
  install: { prepare: async () => {}, call: applyCall, finish: converge },
  upgrade: { prepare: (app) => app.apply(fields("first")), call: applyCall, finish: converge },
  rollback: {
    prepare: (app) => app.apply(fields("first")),
    call: (app) => ["rollback", app.state, 1],
    finish: converge,
  },
  uninstall: {
    prepare: (app) => app.apply(fields("first")),
    call: (app) => ["remove", app.state],
    async finish(app, step) {
      if (step % 2 === 0) return converge(app);
      await app.down();
      assert.deepEqual([(await app.get("configmaps", "")).items, await app.revisions()], [[], []]);
    },
  },
};

const FAULTS = {
  SIGKILL: (run) => process.kill(-run.pid, "SIGKILL"),
  "a lost API server": (_, proxy) => proxy.stop(),
};

describe("a fault in a release's rollout", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const runner = join(tempProject(), "run.mjs");
  // It starts dozens of times, and a bundle starts much faster than its sources.
  before(() =>
    build({
      entryPoints: [join(ROOT, "test/support/release-run.ts")],
      outfile: runner,
      bundle: true,
      format: "esm",
      platform: "node",
      external: ["pg"],
      banner: { js: 'import { createRequire as _cr } from "node:module"; const require = _cr(import.meta.url);' },
    }),
  );

  /** Makes a call in a process group of its own, through `proxy`. */
  function start(app, call, proxy) {
    const { root } = app;
    const { owner, actor, options } = app.context();
    writeFiles(root, { "run.json": JSON.stringify({ call, context: { root, owner, actor, options } }) });
    const temporary = tempProject();
    const env = {
      ...process.env,
      TMPDIR: temporary,
      SPECWAVE_KUBE_API_SERVER: proxy.server,
      SPECWAVE_KUBE_REQUEST_TIMEOUT: "3s",
    };
    const args = [runner, join(root, "run.json")];
    const run = spawn(process.execPath, args, { env, cwd: ROOT, detached: true, stdio: ["ignore", "ignore", "pipe"] });
    return Object.assign(run, { temporary });
  }

  /** Gives whether the run got as far as `step`. */
  async function cutAt(step, { prepare, call, finish }, inflict) {
    const app = new TestRelease(cluster, CHART);
    await prepare(app);
    const planned = await call(app);
    let [writes, isCut] = [0, false];
    const proxy = await startApiProxy(cluster, async (forward) => {
      if (++writes < step) return true;
      if (writes > step) return false;
      isCut = true;
      if (landsFirst(step)) await forward();
      inflict(run, proxy);
      return false;
    });
    const run = start(app, planned, proxy);
    const stderr = run.stderr.toArray();
    const [code] = await once(run, "exit");
    proxy.stop();
    if (!isCut) assert.equal(code, 0, String(await stderr));
    await eventually(() => !readdirSync(run.temporary).some((name) => name.startsWith("specwave-")));
    await finish(app, step).catch((error) => {
      throw new Error(`after a fault at write ${step} in ${app.namespace}, seed ${SEED}`, { cause: error });
    });
    return isCut;
  }

  for (const [operationName, operation] of Object.entries(OPERATIONS)) {
    for (const [faultName, inflict] of Object.entries(FAULTS)) {
      const first = 1 + ((SEED + faultName.length) % STRIDE);
      test(`${operationName}: the next run mends ${faultName} at any step`, async () => {
        let step = first;
        while (await cutAt(step, operation, inflict)) step += STRIDE;
        assert.ok(step > 4, `there was no write ${step} to cut`);
      });
    }
  }
});
