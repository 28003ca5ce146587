import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { toolPath } from "../../../scripts/tools/find.ts";
import { redact } from "../../../src/core/redact.ts";
import { serve } from "../../support/http.ts";
import { specwave, tempProject } from "../../support/project.ts";
import { failureOf, rendered, resolveIn, sops, valuesOf } from "../../support/sources.ts";
import { CHART } from "../../support/stacks.ts";
import { requires } from "../../support/tools.ts";
import { startVault, VAULT_TOOLS } from "../../support/vault.ts";

describe("vault sources", requires(...VAULT_TOOLS), () => {
  let vault;
  let env;
  before(async () => {
    vault = await startVault();
    env = vault.env;
    await vault.put("apps/api", { password: "old" });
    await vault.put("apps/api", { password: "canary-3w7é", pool: { size: 5 } });
    await vault.api("sys/policies/acl/apps", { policy: 'path "secret/data/apps/*" { capabilities = ["read"] }' });
  });
  after(() => vault?.stop());

  test("a secret's fields are values, all of them secret, and so are their keys", async () => {
    const { values } = await resolveIn({ values: ["vault:///secret/apps/api"], env });
    assert.deepEqual(values, {
      json: { password: "canary-3w7é", pool: { size: 5 } },
      secrets: [["password"], ["pool"]],
      secretKeys: ["password", "pool", "size"],
    });
    assert.equal(redact("canary-3w7é"), "[secret]");
  });

  test("the server can be in the URL, with an older version", async () => {
    const src = `vault+${vault.url}/secret/apps/api?version=1`;
    assert.deepEqual(await valuesOf(src, { HOME: tempProject({ ".vault-token": `${env.VAULT_TOKEN}\n` }) }), {
      password: "old",
    });
  });

  test("KV version 1 and dynamic secrets are read", async () => {
    await vault.api("sys/mounts/old", { type: "kv" });
    await vault.api("old/a", { key: "one" });
    assert.deepEqual(await valuesOf("vault:///old/a", env), { key: "one" });
    assert.match((await valuesOf("vault:///sys/tools/random?bytes=4&format=hex", env)).random_bytes, /^[\da-f]{8}$/);
  });

  test("a template that reads vault is secret, whether through a store or its own datasource", async () => {
    const stores = [{ src: "vault:///secret/apps/api", name: "api.json" }];
    assert.deepEqual(await rendered('[[ (ds "stores/api.json").pool.size ]]', { stores, env }), {
      text: "5",
      secrets: [[0, 1]],
    });
    const template = '[[ defineDatasource "v" "vault:///secret/apps/" ]][[ ds "v" ]] [[ (ds "v" "api").pool.size ]]';
    assert.deepEqual(await rendered(template, { env }), { text: "[api] 5", secrets: [[0, 7]] });
  });

  test("AppRole and userpass log in, and a narrow policy is enough", async () => {
    for (const type of ["approle", "userpass"]) await vault.api(`sys/auth/${type}`, { type });
    await vault.api("auth/approle/role/ci", { token_policies: "apps" });
    await vault.api("auth/userpass/users/ci", { password: "letmein", token_policies: "apps" });
    const approle = {
      VAULT_ROLE_ID: (await vault.api("auth/approle/role/ci/role-id")).data.role_id,
      VAULT_SECRET_ID: (await vault.api("auth/approle/role/ci/secret-id", {})).data.secret_id,
    };
    for (const login of [approle, { VAULT_AUTH_USERNAME: "ci", VAULT_AUTH_PASSWORD: "letmein" }]) {
      assert.equal((await valuesOf("vault:///secret/apps/api", { VAULT_ADDR: vault.url, ...login })).pool.size, 5);
    }
    const wrong = { ...env, VAULT_AUTH_USERNAME: "ci", VAULT_AUTH_PASSWORD: "canary" };
    assert.match(
      await failureOf(valuesOf("vault:///secret/apps/api", wrong)),
      /userpass login failed.*invalid username or password$/,
    );
  });

  test("optional forgives a missing secret, but not a wrong token or mount", async () => {
    const optional = (path, settings) => valuesOf({ src: `vault:///${path}`, optional: true }, settings);
    assert.deepEqual(await optional("secret/absent", env), {});
    await failureOf(optional("sceret/apps/api", env));
    for (const VAULT_TOKEN of ["canary-wrong", "canary\nwrong"]) {
      const message = await failureOf(optional("secret/apps/api", { ...env, VAULT_TOKEN }));
      assert.match(message, /api@app: cannot read vault:\/\/\/secret\/apps\/api: .*(permission denied|malformed)/);
      assert.doesNotMatch(message, /canary/);
    }
  });

  test("a sops file with a key that is not age's goes through the sops program", requires("sops"), async () => {
    await vault.api("sys/mounts/transit", { type: "transit" });
    await vault.api("transit/keys/sops", {});
    const encrypted = await sops(
      ["encrypt", "--hc-vault-transit", `${vault.url}/v1/transit/keys/sops`],
      "yaml",
      "a: canary-6p0x",
      { env },
    );
    const resolve = (PATH) => resolveIn({ files: { "s.yml": encrypted }, values: ["s.yml"], env: { ...env, PATH } });
    assert.deepEqual((await resolve(toolPath())).values, { json: { a: "canary-6p0x" }, secrets: [["a"]] });
    assert.equal(redact("canary-6p0x"), "[secret]");
    assert.match(await failureOf(resolve("")), /need the `sops` program, which is not on PATH/);
  });
});

test("a listing from a server that is not Vault is a clear error", async (t) => {
  const { host } = await serve(t, (response) => response.end('{"data":{"keys":"canary"}}'));
  const env = { VAULT_ADDR: `http://${host}`, VAULT_TOKEN: "token" };
  const message = await failureOf(valuesOf("vault:///secret/apps/", env));
  assert.match(message, /the answer holds no list of names; is this a Vault server\?$/);
  assert.doesNotMatch(message, /canary/);
});

/** Answers as Vault does, with `reply` for the secret `kv/app`. */
function mockVault(t, reply) {
  let reads = 0;
  return serve(t, (response, { url }) => {
    const send = (status, body) => response.writeHead(status).end(body && JSON.stringify(body));
    if (url.endsWith("/login")) send(200, { auth: { client_token: "from-the-login" } });
    else if (url.endsWith("/revoke-self")) send(204);
    else if (url.includes("/sys/")) send(200, { data: {} });
    else send(...reply(++reads));
  });
}

test("a replica that lags is asked again, and a sealed server's own words are given", async (t) => {
  const envOf = ({ host }) => ({ VAULT_ADDR: `http://${host}`, VAULT_TOKEN: "a-token" });
  const lagging = await mockVault(t, (reads) =>
    reads < 3 ? [412, { errors: ["no index"] }] : [200, { data: { a: 1 } }],
  );
  assert.deepEqual(await valuesOf("vault:///kv/app", envOf(lagging)), { a: 1 });
  const sealed = await mockVault(t, () => [503, { errors: ["Vault is sealed"] }]);
  await assert.rejects(valuesOf("vault:///kv/app", envOf(sealed)), /503 Service Unavailable: Vault is sealed/);
});

test("an AppRole's token is revoked when the run ends, unless a dynamic secret would go with it", async (t) => {
  const revocations = async (lease_id) => {
    const { host, requests } = await mockVault(t, () => [200, { lease_id, data: { a: 1 } }]);
    const stack = "releases: { api: { chart: { name: ./chart }, values: ['vault:///kv/app'] } }";
    const env = { VAULT_ADDR: `http://${host}`, VAULT_ROLE_ID: "role", VAULT_SECRET_ID: "secret" };
    const { code, stderr } = await specwave(tempProject({ ...CHART, "stacks/prod.yml": stack }), ["build"], { env });
    assert.equal(code, 0, stderr);
    return requests.filter(({ url }) => url.endsWith("/revoke-self")).map(({ headers }) => headers.authorization);
  };
  assert.deepEqual(await revocations(""), ["Bearer from-the-login"]);
  assert.deepEqual(await revocations("database/creds/app/1"), []);
});
