import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer as createTlsServer } from "node:https";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { makeCertificate } from "../../../scripts/rig/cluster.ts";
import { freePorts, startGuarded, waitUntilUp } from "../../../scripts/rig/cluster-processes.ts";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { tempProject, writeFiles } from "../../support/project.ts";
import { failureOf, rendered, resolveIn, run, valuesOf } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";

const PASSWORD = "canary/2r6@";

/** git's own HTTP server, behind TLS and a password or a token. */
function httpsServer(root, tls) {
  const allowed = [`Basic ${btoa(`me:${PASSWORD}`)}`, "Bearer token"];
  return createTlsServer(tls, async (request, response) => {
    if (!allowed.includes(request.headers.authorization)) return response.writeHead(401).end();
    const [PATH_INFO, QUERY_STRING] = request.url.split("?");
    const env = {
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO,
      QUERY_STRING,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    };
    const { stdout, stdoutBytes } = await exec("git", ["http-backend"], {
      env,
      input: Buffer.concat(await request.toArray()),
    });
    const end = stdoutBytes.indexOf("\r\n\r\n");
    return response.setHeader("content-type", /Content-Type: (.*)/.exec(stdout)[1]).end(stdoutBytes.subarray(end + 4));
  });
}

async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

describe("git sources", requires("git"), () => {
  const root = tempProject();
  const repository = join(root, "config");
  const git = (...args) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false", ...args], {
      cwd: repository,
    });
  async function commit(files) {
    writeFiles(repository, files);
    await git("add", "-A");
    await git("commit", "-m", "Change");
  }
  before(async () => {
    mkdirSync(repository);
    await git("init", "--initial-branch=trunk");
    symlinkSync("prod/api.yml", join(repository, "link.yml"));
    await commit({ "prod/api.yml": "from: tag", "prod/a b.yml": "spaced: true" });
    await git("tag", "-a", "v1", "-m", "One");
    await git("switch", "-c", "next/one");
    await commit({ "prod/api.yml": "from: branch" });
    await git("switch", "trunk");
    await commit({ "prod/api.yml": "from: head" });
    writeFiles(repository, { "prod/api.yml": "from: the working tree" });
  });

  test("git+file reads what is committed: at HEAD, a branch or a tag, and through a link", async () => {
    const expected = {
      "prod/api.yml": "head",
      "link.yml": "head",
      "prod/api.yml#next/one": "branch",
      "prod/api.yml#refs/tags/v1": "tag",
    };
    for (const [path, from] of Object.entries(expected))
      assert.deepEqual(await valuesOf(`git+file://${repository}//${path}`), { from });
  });

  test("a folder lists its names, and ds reads under it", async () => {
    const template = `[[ defineDatasource "g" "git+file://${repository}//prod#v1" ]][[ ds "g" ]] [[ (ds "g" "api.yml").from ]]`;
    assert.equal((await rendered(template)).text, "[a b.yml api.yml] tag");
  });

  test("optional forgives a missing file, but not a missing branch or repository", async () => {
    const optional = (path) => valuesOf({ src: `git+file://${root}/${path}`, optional: true });
    assert.deepEqual(await optional("config//absent.yml"), {});
    assert.match(await failureOf(optional("config//link.yml#absent")), /couldn't find remote ref absent/);
    assert.match(await failureOf(optional("config//link.yml#--upload-pack=false")), /remote ref|invalid refspec/);
    assert.match(await failureOf(optional("absent//link.yml")), /does not appear to be a git repository/);
  });

  test("git:// reads from a daemon", async (t) => {
    const [port] = await freePorts(1);
    const log = join(root, "daemon.log");
    const daemon = startGuarded(
      ["git", "daemon", "--listen=127.0.0.1", `--port=${port}`, "--export-all", `--base-path=${root}`],
      log,
      "TERM",
    );
    t.after(() => daemon.stop());
    await waitUntilUp("git daemon", log, () => git("ls-remote", `git://127.0.0.1:${port}/config`));
    assert.deepEqual(await valuesOf(`git://127.0.0.1:${port}/config//prod/api.yml`), { from: "head" });
  });

  test(
    "git+https fetches once for two files, with no credential on a command line or in an error",
    requires("openssl"),
    async (t) => {
      const { certFile, keyFile } = await makeCertificate(tempProject());
      const host = await listen(t, httpsServer(root, { cert: readFileSync(certFile), key: readFileSync(keyFile) }));
      const trace = join(root, "trace");
      const env = { SSL_CERT_FILE: certFile, GIT_TRACE: trace };
      const base = `git+https://me:${encodeURIComponent(PASSWORD)}@${host}/config//prod`;
      const { values } = await resolveIn({ values: [`${base}/api.yml`, `${base}/a%20b.yml`], env });
      assert.deepEqual(values.json, { from: "head", spaced: true });
      const commands = readFileSync(trace, "utf8");
      assert.equal(commands.match(/built-in: git fetch /g).length, 1);
      assert.doesNotMatch(commands, /canary|Basic/);

      assert.ok(
        (await valuesOf(`git+https://me@${host}/config//link.yml`, { ...env, GIT_HTTP_PASSWORD: PASSWORD })).from,
      );
      assert.ok((await valuesOf(`git+https://${host}/config//link.yml`, { ...env, GIT_HTTP_TOKEN: "token" })).from);
      const message = await failureOf(valuesOf(`git+https://me:canary@${host}/config//link.yml`, env));
      assert.match(message, /api@app: cannot read git\+https:\/\/127\S+link\.yml: /);
      assert.doesNotMatch(message, /canary/);
    },
  );

  test("git+ssh uses GIT_SSH_KEY, and checks the host's key", requires("sshd", "ssh-keygen"), async (t) => {
    const folder = tempProject();
    const [hostKey, userKey, knownHosts, log] = ["host", "user", "known_hosts", "log"].map((name) =>
      join(folder, name),
    );
    for (const file of [hostKey, userKey]) await run("ssh-keygen", ["-t", "ed25519", "-N", "", "-f", file]);
    const [port] = await freePorts(1);
    // Run by root, sshd wants this folder, which its service would have made.
    if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
    const options = [
      `ListenAddress=127.0.0.1:${port}`,
      `AuthorizedKeysFile=${userKey}.pub`,
      "StrictModes=no",
      "PidFile=none",
      "PasswordAuthentication=no",
      "UsePAM=yes",
    ];
    const sshd = startGuarded(
      [findTool("sshd"), "-De", "-f", "/dev/null", "-h", hostKey, ...options.map((option) => `-o${option}`)],
      log,
    );
    t.after(() => sshd.stop());
    await waitUntilUp("sshd", log, async () => readFileSync(log, "utf8").includes("Server listening"));

    const src = `git+ssh://${userInfo().username}@127.0.0.1:${port}${repository}//prod/api.yml`;
    const env = {
      GIT_SSH_KEY: readFileSync(userKey, "base64"),
      GIT_SSH_COMMAND: `ssh -F none -o UserKnownHostsFile=${knownHosts}`,
    };
    assert.match(await failureOf(valuesOf(src, env)), /Host key verification failed/);
    writeFileSync(knownHosts, `[127.0.0.1]:${port} ${readFileSync(`${hostKey}.pub`)}`);
    assert.deepEqual(await valuesOf(src, env), { from: "head" });
  });

  test("a server that never answers is given up on", async (t) => {
    const host = await listen(
      t,
      createServer((socket) => socket.resume().on("error", () => {})),
    );
    const failures = ["git", "git+http", "git+https", "git+ssh"].map((scheme) =>
      failureOf(
        valuesOf(`${scheme}://${host}/config//a.yml`, {
          SPECWAVE_SOURCE_TIMEOUT: "0.2",
          GIT_SSH_COMMAND: "ssh -F none",
        }),
      ),
    );
    for (const message of await Promise.all(failures)) assert.match(message, /after 3 attempts/);
  });
});
