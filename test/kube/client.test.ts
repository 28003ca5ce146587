import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { findTool } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";
import { KubeClient } from "../../src/kube/client.ts";
import { serve } from "../support/http.ts";
import { tempProject } from "../support/project.ts";
import { withEnv } from "../support/releases.ts";
import { requires } from "../support/tools.ts";

// Each run gives another token.
const LOGIN = `#!/bin/sh
echo "enter the code ABCD" >&2
echo >>"$0.runs"
echo '{"status":{"token":"token-'$(wc -l <"$0.runs")'"}}'
`;

describe("the Kubernetes client", requires("openssl"), () => {
  const folder = tempProject({ "anchors/notes.txt": "" });
  const path = (name) => join(folder, name);

  before(async () => {
    const make = (name, out, ...more) =>
      exec(
        findTool("openssl"),
        [
          ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", `/CN=${name}`],
          ...["-keyout", `${name}.key`, "-out", out, ...more],
        ],
        { cwd: folder },
      );
    await make("root", "anchors/root.pem");
    await make("middle", "middle.pem", "-CA", "anchors/root.pem", "-CAkey", "root.key");
    await make(
      "server",
      "server.pem",
      "-CA",
      "middle.pem",
      "-CAkey",
      "middle.key",
      "-addext",
      "subjectAltName=IP:127.0.0.1",
    );
  });

  /** `reply` gives a status and headers. */
  async function start(t, reply = () => [200]) {
    const cert = ["server.pem", "middle.pem"].map((name) => readFileSync(path(name), "utf8")).join("");
    const server = createServer({ cert, key: readFileSync(path("server.key")) });
    const { host, requests } = await serve(
      t,
      (response, ...rest) => response.writeHead(...reply(...rest)).end("{}"),
      server,
    );
    const connect = (cluster = { "certificate-authority": path("anchors/root.pem") }, user = {}) => {
      const client = new KubeClient({ namespace: "default", cluster: { server: `https://${host}`, ...cluster }, user });
      t.after(() => client.close());
      return client;
    };
    return { connect, requests };
  }

  test("trusts an intermediate authority, SSL_CERT_FILE and SSL_CERT_DIR, and nothing else", async (t) => {
    const { connect } = await start(t);
    assert.deepEqual(await connect({ "certificate-authority": path("middle.pem") }).call("/version"), {});
    for (const env of [{ SSL_CERT_FILE: path("anchors/root.pem") }, { SSL_CERT_DIR: `/missing:${path("anchors")}` }]) {
      assert.deepEqual(await withEnv(env, () => connect({}).call("/version")), {});
    }
    await assert.rejects(connect({}).call("/version"), /certificate/);
  });

  test("comes back as often as kubectl when Retry-After invites it, and not after a plain 500", async (t) => {
    const busy = await start(t, (_, count) => (count <= 10 ? [count % 2 ? 429 : 500, { "retry-after": "0" }] : [200]));
    assert.deepEqual(await busy.connect().call("/version"), {});
    const broken = await start(t, () => [500]);
    await assert.rejects(broken.connect().call("/version"));
    assert.equal(broken.requests.length, 1);
  });

  test("shows a credential program's prompt, and runs it once more when its token is refused", async (t) => {
    const command = join(tempProject({ login: LOGIN }), "login");
    chmodSync(command, 0o755);
    let accepted = "Bearer token-2";
    const { connect } = await start(t, ({ headers }) => [headers.authorization === accepted ? 200 : 401]);
    const { mock } = t.mock.method(process.stderr, "write", () => true);
    const client = connect(undefined, { exec: { command, interactiveMode: "Never" } });
    assert.deepEqual(await Promise.all([client.call("/a"), client.call("/b")]), [{}, {}]);
    accepted = "none";
    await assert.rejects(client.call("/c"), /does not accept our credentials/);
    assert.equal(mock.calls.filter((call) => String(call.arguments[0]).includes("ABCD")).length, 3);
  });
});
