import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { freePorts, guardFolder, startGuarded, waitUntilUp } from "../../scripts/rig/cluster-processes.ts";
import { findTool } from "../../scripts/tools/find.ts";

export const S3_TOOLS = ["weed"];

/**
 * A throwaway S3 server (SeaweedFS) on loopback that checks signatures, with one bucket.
 * `env` holds its keys, and keeps AWS clients from looking for any others.
 */
export async function startS3(bucket = "specwave") {
  const folder = mkdtempSync(join(tmpdir(), "sw-s3-"));
  const files = guardFolder(folder);
  const [accessKey, secretKey] = ["deployer", "s3-canary-4Kd9"];
  const [config, log] = [join(folder, "identities.json"), join(folder, "log")];
  const identity = { name: accessKey, credentials: [{ accessKey, secretKey }], actions: ["Admin"] };
  writeFileSync(config, JSON.stringify({ identities: [identity] }));

  const listeners = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(listeners.length);
  const server = startGuarded(
    [
      ...[findTool("weed"), "-logtostderr", "server", "-s3", `-dir=${folder}`, `-s3.config=${config}`],
      ...["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"],
      ...["-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=64", "-volume.minFreeSpace=0"],
      ...listeners.map((name, index) => `-${name}=${ports[index]}`),
    ],
    log,
  );

  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new AwsClient({ accessKeyId: accessKey, secretAccessKey: secretKey, service: "s3", retries: 0 });
  const request = (key, init) =>
    client.fetch(`${endpoint}/${bucket}/${key.split("/").map(encodeURIComponent).join("/")}`, init);
  async function put(key, body) {
    const response = await request(key, { method: "PUT", body });
    if (!response.ok) throw new Error(`cannot put ${key}: ${await response.text()}`);
    return true;
  }
  await waitUntilUp("SeaweedFS", log, () => put(""));
  // It answers some time before it can store anything.
  await waitUntilUp("SeaweedFS", log, () => put("probe", "x".repeat(4096)));
  await request("probe", { method: "DELETE" });
  return {
    endpoint,
    bucket,
    env: {
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_SECRET_ACCESS_KEY: secretKey,
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
    },
    request,
    put,
    async stop() {
      await server.stop();
      await files.stop();
    },
  };
}
