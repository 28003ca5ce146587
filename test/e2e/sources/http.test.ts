import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { test } from "node:test";
import { makeCertificate } from "../../../scripts/rig/cluster.ts";
import { SourceCache } from "../../../src/sources/cache.ts";
import { serve } from "../../support/http.ts";
import { tempProject } from "../../support/project.ts";
import { failureOf, rendered, resolveIn, valuesOf } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";

test("a source is fetched with the URL's credentials and its query as written, and rendered by its extension", async (t) => {
  const { host, requests } = await serve(t, (response) => response.end("a: [[ add 1 1 ]]"));
  const { values, valueFiles } = await resolveIn({
    values: [`http://me:p%40ss@${host}/v.yml.tpl?sig=a%20b~&type=application/yaml`],
  });
  assert.deepEqual(values.json, { a: 2 });
  assert.equal(valueFiles[0].name, "00-v.yml");
  assert.equal(requests[0].url, "/v.yml.tpl?sig=a%20b~");
  assert.equal(requests[0].headers.authorization, `Basic ${btoa("me:p@ss")}`);
});

test("ds parses by the server's content type, and takes a subpath", async (t) => {
  const { host } = await serve(t, (response, { url }) =>
    response.setHeader("content-type", "application/json; charset=utf-8").end(JSON.stringify({ url })),
  );
  assert.equal(
    (await rendered(`[[ defineDatasource "api" "http://${host}/v1/?a=1" ]][[ (ds "api" "x?b=2").url ]]`)).text,
    "/v1/x?a=1&b=2",
  );
});

test("a source that many releases share is fetched once", async (t) => {
  const { host, requests } = await serve(t, (response, _, count) => response.end(`count: ${count}`));
  const cache = new SourceCache();
  const releases = await Promise.all([1, 2, 3].map(() => resolveIn({ values: [`http://${host}/v.yml`], cache })));
  assert.deepEqual(
    releases.map(({ values }) => values.json.count),
    [1, 1, 1],
  );
  assert.equal(requests.length, 1);
});

test("optional forgives 404 and nothing else, and no error holds a credential", async (t) => {
  const { host } = await serve(t, (response, { url }) => response.writeHead(Number(url.slice(1, 4))).end("a: 1"));
  assert.deepEqual(await valuesOf({ src: `http://${host}/404`, optional: true }), {});
  const message = await failureOf(
    valuesOf({ src: `http://canary1:canary2@${host}/403?token=canary3`, optional: true }),
  );
  assert.equal(message, `nelmwave.yml:1: api@app: cannot read http://${host}/403: the server answered 403 Forbidden`);
  for (const userinfo of ["me:can/ary", "me:can#ary", "me:can?ary", "me:can ary", "can%ary"]) {
    assert.doesNotMatch(await failureOf(valuesOf(`http://${userinfo}@${host}/403`)), /can\W|\Wary/);
  }
});

test("a busy server and a dropped connection are tried again, three times in all", async (t) => {
  const flaky = await serve(t, (response, { socket }, count) =>
    count === 1 ? socket.destroy() : response.writeHead(count === 2 ? 503 : 200).end("a: 1"),
  );
  assert.deepEqual(await valuesOf(`http://${flaky.host}/v.yml`), { a: 1 });
  const down = await serve(t, (response) => response.writeHead(502).end());
  assert.match(await failureOf(valuesOf(`http://${down.host}/v.yml`)), /502 Bad Gateway, after 3 attempts/);
  assert.equal(down.requests.length, 3);
});

test("a server that stalls halfway is given up on", async (t) => {
  const { host } = await serve(t, (response) => response.write("a: 1\n"));
  assert.match(
    await failureOf(valuesOf(`http://${host}/v.yml`, { SPECWAVE_SOURCE_TIMEOUT: "0.2" })),
    /no answer in 0\.2 s/,
  );
});

test("credentials do not follow a redirect to another server", async (t) => {
  const other = await serve(t, (response) => response.end("a: 1"));
  const { host } = await serve(t, (response) =>
    response.writeHead(302, { location: `http://${other.host}/v.yml` }).end(),
  );
  assert.deepEqual(await valuesOf(`http://me:password@${host}/v.yml`), { a: 1 });
  assert.equal(other.requests[0].headers.authorization, undefined);
});

test("https checks the certificate, against SSL_CERT_FILE if that is set", requires("openssl"), async (t) => {
  const { certFile, keyFile } = await makeCertificate(tempProject());
  const server = createTlsServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) });
  const { host } = await serve(t, (response) => response.end("a: 1"), server);
  assert.match(await failureOf(valuesOf(`https://${host}/v.yml`)), /self.signed certificate/);
  assert.deepEqual(await valuesOf(`https://${host}/v.yml`, { SSL_CERT_FILE: certFile }), { a: 1 });
});

test("HTTP_PROXY is used", async (t) => {
  const target = await serve(t, (response, { headers }) => response.end(`host: ${headers.host}`));
  const proxy = createServer().on("connect", (_, client) => {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(Number(target.host.split(":")[1]), "127.0.0.1")).pipe(client);
  });
  const { host } = await serve(t, (response) => response.writeHead(405).end(), proxy);
  assert.deepEqual(await valuesOf("http://values.invalid/v.yml", { HTTP_PROXY: host }), { host: "values.invalid" });
});
