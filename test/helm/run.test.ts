import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { ROOT, tempProject } from "../support/project.ts";
import { eventually } from "../support/releases.ts";

test("when a run is killed, its Helm gets no time to send anything to the port that the run had", async () => {
  const helm = `#!/bin/sh\ntrap 'touch "$MARKS/sent"; exit' TERM\ntouch "$MARKS/began"\nwhile :; do read -r _ <"$MARKS/helm"; done\n`;
  const [folder, temporary] = [tempProject({ helm }), tempProject()];
  chmodSync(join(folder, "helm"), 0o755);
  const script = `import(${JSON.stringify(join(ROOT, "src/helm/run.ts"))}).then((m) => m.runHelm([]))`;
  const env = { ...process.env, MARKS: folder, TMPDIR: temporary, PATH: folder + delimiter + process.env.PATH };
  const run = spawn(process.execPath, ["--import", "tsx", "-e", script], { env, stdio: "ignore" });
  await eventually(() => existsSync(join(folder, "began")));
  run.kill("SIGKILL");
  await eventually(() => !readdirSync(temporary).some((name) => name.startsWith("specwave-")));
  assert.equal(existsSync(join(folder, "sent")), false);
});
