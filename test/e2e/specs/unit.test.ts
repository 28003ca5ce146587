import assert from "node:assert/strict";
import { test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { hostOf } from "../../specs/build/support.ts";
import { needsHost } from "../../support/hosts.ts";

const AWKWARD = ["a b", "", "$HOME ${HOME} $$", "100% %n %%", `"'\\`, "one\ntwo\r\t", ";", "`id` é日本", "#x", "end\\"];

test("under the built-in unit, a process gets its arguments and its environment exactly", needsHost, async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const environments = Object.fromEntries(AWKWARD.map((value, index) => [`V${index}`, value]));
  const fields = {
    description: "100%\nUser=nobody \\",
    security: { owner: "root" },
    limits: { no_file: "5_000" },
    exec: { start: ["/bin/sh", "-c", "sleep 600; exit", ...AWKWARD] },
    environments,
  };
  const lines = Object.entries(fields).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const { files } = await hostOf(lines.join("\n"));
  await host.run("mkdir -p /etc/api");
  for (const { path, content, mode } of files) await host.write(path, content.text, mode);
  await host.run("systemctl daemon-reload && systemctl start api");

  const read = (file) => host.run(`cat /proc/$(systemctl show -p MainPID --value api)/${file}`);
  assert.deepEqual((await read("cmdline")).split("\0").slice(3, -1), AWKWARD);
  const variables = (await read("environ")).split("\0").filter((entry) => /^V\d=/.test(entry));
  assert.deepEqual(
    variables,
    AWKWARD.map((value, index) => `V${index}=${value}`),
  );
  assert.match(await read("limits"), /Max open files +5000 +5000/);
  assert.equal((await host.run("systemctl show -p Description --value api")).trim(), "100% User=nobody \\");
});
