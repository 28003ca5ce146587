// A classic chart repository and an OCI registry on loopback, and charts to put in them.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { freePorts, startGuarded, waitUntilUp } from "../../scripts/rig/cluster-processes.ts";
import { findTool } from "../../scripts/tools/find.ts";
import { chartFiles, configMap } from "./charts.ts";
import { tempProject } from "./project.ts";
import { runTool } from "./releases.ts";

export const LOGIN = { username: "reader", password: "repo-canary-5Tz" };

/** Packs a chart into `folder`. Its ConfigMap, named after it, holds its version. Gives the archive's path. */
export async function packageChart(folder, name, version, flags = []) {
  const templates = { map: configMap('version: "{{ .Chart.Version }}"', "{{ .Chart.Name }}") };
  const source = tempProject(
    chartFiles(templates, { "Chart.yaml": `apiVersion: v2\nname: ${name}\nversion: ${version}\n` }, name),
  );
  await runTool("helm", ["package", join(source, name), "--destination", folder, ...flags]);
  return join(folder, `${name}-${version}.tgz`);
}

/** Serves `folder`. `tls` has the server's TLS options; `requests` gathers the files that were asked for. */
export async function startRepository(folder, { login, tls, stall } = {}) {
  const requests = [];
  const expected = login && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`;
  function serve({ url, headers }, response) {
    const path = join(folder, basename(url));
    requests.push(basename(url));
    if (stall) return;
    if (expected && headers.authorization !== expected) response.writeHead(401).end();
    else if (existsSync(path)) response.end(readFileSync(path));
    else response.writeHead(404).end();
  }
  const server = tls ? createHttpsServer(tls, serve) : createHttpServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** An OCI registry that asks for `LOGIN`, over TLS if `certificate` is given. `push` takes an archive's path. */
export async function startRegistry(certificate) {
  const [port] = await freePorts(1);
  const host = `127.0.0.1:${port}`;
  // Helm's own htpasswd function makes the bcrypt hash that the registry wants.
  const hasher = tempProject(chartFiles({ hash: `line: {{ htpasswd "${LOGIN.username}" "${LOGIN.password}" }}` }));
  const [, line] = /line: (.*)/.exec(await runTool("helm", ["template", join(hasher, "chart")]));
  const data = tempProject({ htpasswd: line });
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: data } },
    http: { addr: host, tls: certificate && { certificate: certificate.certFile, key: certificate.keyFile } },
    auth: { htpasswd: { realm: "test", path: join(data, "htpasswd") } },
  };
  const auth = Buffer.from(`${LOGIN.username}:${LOGIN.password}`).toString("base64");
  const folder = tempProject({
    "config.yml": JSON.stringify(config),
    "login.json": JSON.stringify({ auths: { [host]: { auth } } }),
  });
  const log = join(folder, "log");
  const command = [
    "env",
    "OTEL_TRACES_EXPORTER=none",
    findTool("docker-registry"),
    "serve",
    join(folder, "config.yml"),
  ];
  const server = startGuarded(command, log);
  await waitUntilUp("the registry", log, async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return socket.destroy().destroyed;
  });
  const flags = [
    "--registry-config",
    join(folder, "login.json"),
    certificate ? `--ca-file=${certificate.certFile}` : "--plain-http",
  ];
  return {
    host,
    stop: server.stop,
    push: (archive) => runTool("helm", ["push", archive, `oci://${host}/charts`, ...flags]),
  };
}

/** A new PGP key. Gives its public keyring, and the flags with which `helm package` signs by it. */
export async function makeSigningKey() {
  const home = tempProject();
  const gpg = (...args) =>
    runTool("gpg", ["--homedir", home, "--batch", "--pinentry-mode=loopback", "--passphrase=", ...args]);
  const [keyring, secretKeyring] = [join(home, "public.gpg"), join(home, "secret.gpg")];
  await gpg("--quick-generate-key", "signer", "rsa2048", "sign", "never");
  await gpg("--output", keyring, "--export");
  await gpg("--output", secretKeyring, "--export-secret-keys");
  await runTool("gpgconf", ["--homedir", home, "--kill", "gpg-agent"]);
  return { keyring, flags: ["--sign", "--key=signer", `--keyring=${secretKeyring}`] };
}
