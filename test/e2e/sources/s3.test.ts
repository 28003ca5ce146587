import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { tempProject } from "../../support/project.ts";
import { S3_TOOLS, startS3 } from "../../support/s3.ts";
import { failureOf, rendered, valuesOf } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";

describe("s3 sources", requires(...S3_TOOLS), () => {
  let s3;
  /** With no PATH, so that no `aws` program is asked for credentials. */
  let noKeys;
  let env;
  before(async () => {
    s3 = await startS3("config");
    noKeys = { AWS_S3_ENDPOINT: s3.endpoint, PATH: "" };
    env = { ...noKeys, ...s3.env };
    for (const key of ["prod/api.yml", "prod/a+b (é)&.yml", "prod/more/x.yml"]) await s3.put(key, `key: ${key}`);
  });
  after(() => s3?.stop());

  test("an object is read, with the endpoint in the URL or the environment", async () => {
    const query = `endpoint=${new URL(s3.endpoint).host}&disableSSL=true&s3ForcePathStyle=true&region=eu-west-1`;
    assert.deepEqual(await valuesOf(`s3://config/prod/api.yml?${query}`, { ...s3.env, PATH: "" }), {
      key: "prod/api.yml",
    });
    assert.deepEqual(await valuesOf("s3://config/prod/a+b%20(é)&.yml", env), { key: "prod/a+b (é)&.yml" });
  });

  test("a prefix lists its names, and ds reads under it", async () => {
    const template = '[[ defineDatasource "d" "s3://config/prod/" ]][[ ds "d" ]] [[ (ds "d" "api.yml").key ]]';
    assert.equal((await rendered(template, { env })).text, "[a+b (é)&.yml api.yml more] prod/api.yml");
  });

  test("keys come from a profile, or from the aws program", async () => {
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key } = s3.env;
    const HOME = tempProject({
      ".aws/credentials": `[default]\naws_access_key_id = no\n[ci]\r\naws_access_key_id = ${id}\r\naws_secret_access_key=${key}\r\n`,
    });
    assert.ok((await valuesOf("s3://config/prod/api.yml", { ...noKeys, HOME, AWS_PROFILE: "ci" })).key);
    const PATH = tempProject();
    writeFileSync(join(PATH, "aws"), `#!/bin/sh\necho AWS_ACCESS_KEY_ID=${id}\necho AWS_SECRET_ACCESS_KEY=${key}\n`, {
      mode: 0o755,
    });
    assert.ok((await valuesOf("s3://config/prod/api.yml", { ...noKeys, PATH })).key);
    assert.match(await failureOf(valuesOf("s3://config/prod/api.yml", noKeys)), /no AWS credentials/);
    writeFileSync(join(PATH, "aws"), "#!/bin/sh\necho Token has expired and refresh failed >&2\nexit 255\n");
    assert.match(await failureOf(valuesOf("s3://config/prod/api.yml", { ...noKeys, PATH })), /aws: Token has expired/);
  });

  test("optional forgives a missing object, but not a missing bucket or a wrong key", async () => {
    const optional = (src, settings) => valuesOf({ src, optional: true }, settings);
    assert.deepEqual(await optional("s3://config/absent.yml", env), {});
    assert.match(await failureOf(optional("s3://absent/api.yml", env)), /NoSuchBucket/);
    assert.match(
      await failureOf(optional("s3://config/prod/api.yml", { ...noKeys, AWS_ANON: "true" })),
      /AccessDenied/,
    );
    assert.equal(
      await failureOf(optional("s3://config/prod/api.yml", { ...env, AWS_SECRET_ACCESS_KEY: "wrong" })),
      "nelmwave.yml:1: api@app: cannot read s3://config/prod/api.yml: the server answered 403 Forbidden (SignatureDoesNotMatch)",
    );
  });
});
