import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { CLUSTER_TOOLS } from "../../../scripts/rig/cluster.ts";
import { startHost } from "../../../scripts/rig/host.ts";
import { joinCluster } from "../../../scripts/rig/shared-cluster.ts";
import { findTool, tryFindTool } from "../../../scripts/tools/find.ts";
import { shellQuote } from "../../../src/core/exec.ts";
import { leaksIn, leaksUnder } from "../../support/canaries.ts";
import { LOGIN, packageChart, startRepository } from "../../support/chart-servers.ts";
import { needsHost } from "../../support/hosts.ts";
import { POSTGRES_TOOLS, startPostgres } from "../../support/postgres.ts";
import { isolatedEnv, specwave, tempProject, writeFiles } from "../../support/project.ts";
import { addPulumiProgram, PULUMI, pulumi, pulumiPath } from "../../support/pulumi.ts";
import { runTool } from "../../support/releases.ts";
import { environmentOf } from "../../support/services.ts";
import { ageKey, run as runIn } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";
import { startVault, VAULT_TOOLS } from "../../support/vault.ts";
import { groupVars, projectFiles, SECRETS } from "./project.ts";

const TOOLS = [PULUMI, "helm", "sops", "age-keygen", "git", ...CLUSTER_TOOLS, ...POSTGRES_TOOLS, ...VAULT_TOOLS];
const withTask = tryFindTool("pulumi-resource-command") !== undefined;

/** Helm takes a repository's password only from a file or its command line, so a private file may hold that one. */
const SHOW_TMPDIR = `find "$TMPDIR" -type f -size -200k -perm /077 -exec cat {} +
find "$TMPDIR" -type f -size -200k ! -perm /077 -exec cat {} + | sed s/${LOGIN.password}//`;

/** Programs that note their arguments in `seen` and then run the real ones. Helm also notes what TMPDIR holds just then. */
function watchedPrograms(seen) {
  const bin = tempProject();
  for (const tool of [PULUMI, "helm", "ssh"]) {
    const name = basename(tool);
    const script = `#!/bin/sh
{ echo "ran ${name} $*"; ${name === "helm" ? SHOW_TMPDIR : ":"}; } >>${shellQuote(seen)} 2>/dev/null
exec ${shellQuote(findTool(tool))} "$@"
`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  return bin;
}

describe("a secret from every source", { ...requires(...TOOLS), ...needsHost }, () => {
  const servers = [];
  /** TMPDIR, metrics, the saved plan and what the watched programs saw. */
  const kept = tempProject({ "tmp/.keep": "" });
  let cluster;
  let host;
  let root;
  let env;
  let secrets;

  async function started(starting) {
    const server = await starting;
    servers.push(server);
    return server;
  }

  before(async () => {
    const shelf = tempProject();
    await packageChart(shelf, "web", "1.0.0");
    await runTool("helm", ["repo", "index", shelf]);
    const starting = [startVault(), startPostgres(), startRepository(shelf, { login: LOGIN })];
    const [vault, postgres, { url }] = await Promise.all(starting.map(started));
    [cluster, host] = await Promise.all([joinCluster(), startHost({ name: "web1" })].map(started));
    await vault.put("app", { password: SECRETS.vault });
    const { identity, recipient } = await ageKey();
    const repository = { url, ...LOGIN };
    root = tempProject(await projectFiles({ host, recipient, repository, driverURL: postgres.url, withTask }));
    addPulumiProgram(root);
    mkdirSync(join(root, ".specwave"));
    const git = (line) =>
      runIn("git", ["-c", "user.name=t", "-c", "user.email=t@t", ...line.split(" ")], { cwd: root });
    for (const line of ["init -q -b main", "add .", "commit -qm first"]) await git(line);

    secrets = { ...SECRETS, repository: LOGIN.password, driver: postgres.password, token: vault.env.VAULT_TOKEN };
    env = {
      ...vault.env,
      PATH: watchedPrograms(join(kept, "seen")) + delimiter + pulumiPath(),
      KUBECONFIG: cluster.kubeconfig,
      TMPDIR: join(kept, "tmp"),
      SOPS_AGE_KEY: identity,
      MARKED: SECRETS.marked,
      TASK_TOKEN: SECRETS.task,
    };
  });
  after(() => Promise.all(servers.map((server) => server.stop())));

  /** Runs a command line at debug level, checks its exit code and that it prints no secret, and gives what it printed. */
  async function run(line, expected = 0, more = {}) {
    const [program, ...args] = line.split(" ");
    const options = { env: { ...env, ...more } };
    const { code, stdout, stderr } = await (program === "pulumi"
      ? pulumi(root, [...args, "--stack=dev"], options)
      : specwave(root, [program, ...args, "--log-level=debug"], options));
    assert.deepEqual(leaksIn(stdout + stderr, secrets), [], line);
    // Pulumi's code for a failure differs between its versions.
    assert.equal(program === "pulumi" ? Math.min(code, 1) : code, expected, `${line}:\n${stdout}${stderr}`);
    return stdout + stderr;
  }

  const up = (flags = "", ...rest) => run(`up --yes --metrics ${kept}/metrics.prom ${flags}`.trim(), ...rest);
  const configMap = (method = "GET", body = undefined) =>
    cluster.api.call(method, "/api/v1/namespaces/secrets/configmaps/app", body);

  function assertNoneKept() {
    const homes = join(isolatedEnv().PULUMI_HOME, "..");
    assert.deepEqual(
      [kept, join(root, ".specwave"), homes].flatMap((folder) => leaksUnder(folder, secrets)),
      [],
    );
  }

  test("is not in a saved plan, nor in what explains the stack", async () => {
    await run(`build --download-charts --output ${kept}/plan`);
    assert.match(await run("explain derived"), /\[secret\]/);
    assert.match(await run("explain encrypted --json"), /\[secret\]/);
    await run("vars");
    assert.match(await run("lint", 1), /exposed-secret/);
    assertNoneKept();
  });

  test("is masked in a preview, which shows the rest", async () => {
    const text = await run("diff");
    for (const line of [/public: readable/, /listen = 80/, /PUBLIC=readable/, /INLINE_URL=https:\/\/app:\[secret/]) {
      assert.match(text, line);
    }
  });

  test("reaches the cluster and the host, and neither the state nor a command line", async () => {
    await up(`--plan ${kept}/plan`);
    const { data } = await configMap();
    assert.deepEqual([data.sops, data.vault, data.marked], [SECRETS.sops, SECRETS.vault, SECRETS.marked]);
    const { INLINE, FILE, TAGGED, BRANCH } = await environmentOf(host, "app");
    assert.deepEqual([INLINE, FILE, TAGGED], [SECRETS.inline, SECRETS.encryptedFile, SECRETS.tagged]);
    assert.deepEqual([BRANCH, data.branch], [SECRETS.branch, SECRETS.branch]);
    if (withTask) assert.equal(readFileSync(join(root, "migrated"), "utf8"), SECRETS.task);

    // The search finds each form that the chart gave a secret, so its finding nothing elsewhere means something.
    for (const key of ["sops.base64", "sops.slice", "sops.hex", "sops.conf"]) {
      assert.equal(leaksIn(data[key], secrets).length, 1, key);
    }
    const seen = readFileSync(join(kept, "seen"), "latin1");
    for (const name of ["helm", "ssh", "pulumi"]) assert.ok(seen.includes(`ran ${name} `), name);
    assertNoneKept();
  });

  test("when it is changed, shows as a change in every report, with neither its old value nor its new", async () => {
    writeFiles(root, { "group_vars/web.yml": groupVars(SECRETS.rotated) });
    env.MARKED = SECRETS.rotated;
    assert.match(await run("render-check", 2), /INLINE_URL=https:\/\/app:\[secret\]/);
    for (const line of ["diff --format markdown", "diff --json", "pulumi preview --diff"]) {
      const text = await run(line);
      assert.match(text, /INLINE_SLICE/, line);
      assert.match(text, /marked\.slice/, line);
    }
    await up();
    assert.equal((await configMap()).data.marked, SECRETS.rotated);
    assertNoneKept();
  });

  test("is not shown by drift, though it was moved by hand to where no secret belongs", async () => {
    const live = await configMap();
    await configMap("PUT", { ...live, data: { ...live.data, public: SECRETS.sops, vault: SECRETS.marked } });
    await host.run(
      `echo 'OLD=${SECRETS.inline}' >>/etc/app/environment; echo '${SECRETS.inline}' >/etc/app/peers.json`,
    );
    assert.match(await run("status"), /drifted/);
    assert.match(await up("--refresh"), /OLD=\[secret/);
    assert.equal((await configMap()).data.vault, SECRETS.vault);
    assertNoneKept();
  });

  test("is not quoted by a template that fails on it", async () => {
    // The baseline's release fails in the same way, so render-check has not checked it.
    const codes = { "up --yes": 1, "render-check --json": 1, "pulumi preview --diff": 1 };
    for (const [line, code] of Object.entries(codes)) {
      const text = await run(line, code, { FAULT: "template" });
      assert.match(text, /the details are withheld, as it reads a secret/, line);
      assert.match(text, /data\.JSON failed/, line);
    }
  });

  test("is not quoted by a chart that calls fail with it", async () => {
    for (const line of ["diff --format markdown", "pulumi preview --diff"]) {
      assert.match(await run(line, 1, { FAULT: "chart" }), /bad password \[secret\]/, line);
    }
  });

  test("is not quoted when the API server rejects it, or a failing probe or task prints it", async () => {
    assert.match(await up("", 1, { FAULT: "rollout" }), /the API server would refuse.*Unsupported value/);
    // Only a run without the dry run gets as far as the rollout.
    const text = await up("--no-refresh", 1, { FAULT: "rollout" });
    assert.match(text, /Unsupported value/);
    assert.match(text, /the probe failed/);
    assert.match(await run("status --json"), /failed/);
    for (const unit of ["release:app@secrets", "service:app"]) assert.match(await run(`history ${unit}`), /failed/);
    assertNoneKept();
  });

  test("is not shown by doctor, rollback or down", async () => {
    await run("doctor --hosts");
    await run("rollback release:app@secrets --to 1 --yes");
    assert.equal((await configMap()).data.marked, SECRETS.marked);
    await run("down --yes");
    assert.equal(await configMap(), undefined);
    assertNoneKept();
  });
});
