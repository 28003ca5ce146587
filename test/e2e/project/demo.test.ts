import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { CLUSTER_TOOLS } from "../../../scripts/rig/cluster.ts";
import { TOOLS } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, tempProject } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";

test("the demo deploys, previews two edited lines, and leaves nothing", {
  ...needsHost,
  ...requires("pulumi", "helm", ...CLUSTER_TOOLS),
}, async () => {
  const [HOME, TMPDIR] = [tempProject(), tempProject()];
  const env = { HOME, TMPDIR, TSX_DISABLE_CACHE: "1", SPECWAVE_TEST_TOOLS: TOOLS };
  const { code, stdout, stderr } = await exec(process.execPath, ["--import", "tsx", "scripts/demo.ts"], {
    cwd: ROOT,
    env,
  });
  assert.equal(code, 0, stdout + stderr);
  const preview = stdout.slice(stdout.indexOf("$ pulumi preview --diff"), stdout.indexOf("$ specwave up"));
  assert.match(preview, /replicas: 3\b.*\b5\b/s);
  assert.match(preview, /LOG_LEVEL="?info.*LOG_LEVEL="?warn/s);
  assert.deepEqual(stdout.match(/^LOG_LEVEL=.*/gm), ["LOG_LEVEL=info", "LOG_LEVEL=warn"]);
  assert.deepEqual([readdirSync(HOME), readdirSync(TMPDIR)], [[], []]);
});
