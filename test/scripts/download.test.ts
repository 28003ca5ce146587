import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { download } from "../../scripts/tools/download.ts";
import { serve } from "../support/http.ts";
import { tempProject } from "../support/project.ts";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const program = "#!/bin/sh\necho works\n";

async function serveFiles(t, files) {
  const { host } = await serve(t, (response, { url }) => response.end(files[url.slice(1)]));
  return (name) => `http://${host}/${name}`;
}

test("an archive and a bare program are installed when they match their checksums", async (t) => {
  const archive = execFileSync("tar", ["-cz", "-C", tempProject({ "linux-amd64/helm": program }), "."]);
  const url = await serveFiles(t, {
    "helm.tar.gz": archive,
    sums: `${sha256("other")}  other.tar.gz\n${sha256(archive)}  helm.tar.gz\n`,
    "sops-v3.13.1.linux.amd64": program,
    sum: sha256(program),
  });
  const folder = tempProject();
  await download({ url: url("helm.tar.gz"), checksums: url("sums") }, folder);
  await download({ url: url("sops-v3.13.1.linux.amd64"), checksums: url("sum") }, folder);
  assert.deepEqual(readdirSync(join(folder, "bin")), ["helm", "sops"]);
  assert.equal(String(execFileSync(join(folder, "bin/sops"))), "works\n");
});

test("a download that does not match its checksum is refused, and nothing is written", async (t) => {
  const url = await serveFiles(t, { kubectl: program, sum: sha256("other") });
  const folder = tempProject();
  await assert.rejects(download({ url: url("kubectl"), checksums: url("sum") }, folder), /does not match/);
  assert.deepEqual(readdirSync(folder), []);
});
