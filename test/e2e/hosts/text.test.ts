import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import fc from "fast-check";
import { startHost } from "../../../scripts/rig/host.ts";
import { exec } from "../../../src/core/exec.ts";
import { concatText, secretText } from "../../../src/core/secret.ts";
import { needsHost } from "../../support/hosts.ts";
import {
  commandProbe,
  Deployed,
  environmentOf,
  exists,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
} from "../../support/services.ts";

describe("users' text on a host", needsHost, () => {
  let host;
  before(async () => ([host] = await startHosts(1)));
  after(() => stopHosts([host]));

  test("any value reaches the process, and before_restart, exactly", async () => {
    const pieces = fc.constantFrom(..."'\"\n\r\t $%`\\#;=(){}!*aé日🙂", "$(id)", "${HOME}", "%n", "\\n");
    const values = fc.sample(fc.string({ unit: pieces, maxLength: 12 }), { seed: 7, numRuns: 300 });
    const quoted = values.map((value, index) => `Q${index}="${value.replace(/[\\"]/g, "\\$&")}"\n`);
    const bare = [
      "  a  b  ",
      "a # c",
      '"a b" c',
      "'it''s'",
      String.raw`a\nb\\c`,
      String.raw`"a\nb\$e"`,
      "a\\\nb",
      "x\r",
    ];
    const env = [...quoted, ...bare.map((value, index) => `B${index}=${value}\n`)].join("");
    await new Deployed().up(plannedService("exact", [host], { env, beforeRestart: "env -0 >/tmp/seen" }));

    const running = await environmentOf(host, "exact");
    assert.deepEqual(
      values.map((_, index) => running[`Q${index}`]),
      values,
    );
    const seen = new Set((await host.run("cat /tmp/seen")).split("\0"));
    const ours = Object.entries(running).filter(([name]) => /^[QB]\d/.test(name));
    assert.deepEqual(
      ours.filter(([name, value]) => !seen.has(`${name}=${value}`)),
      [],
    );
  });

  test("no path or host name becomes shell syntax, and large files arrive whole", async () => {
    const names = ["$(touch hit)", "`touch hit`", "a'; touch hit; '", "-rf", "*", "two\nlines", "é %s\\n", "@record x"];
    const files = names.map((name, index) => plannedFile(`/srv/odd/${name}`, `${index}\n@unit x\n`));
    files.push(plannedFile("/srv/big", "0123456789abcdé\n".repeat(100_000)));
    const service = plannedService("odd", [{ ...host, name: "$(touch hit)'" }], { files });
    const odd = new Deployed();
    await odd.up(service);
    const listed = await host.run("cd /srv/odd; find . -type f -printf '%P\\0'");
    assert.deepEqual(listed.split("\0").slice(0, -1).sort(), names.toSorted());
    assert.deepEqual(await odd.refresh(service), {});

    await host.write("/srv/odd/mine", "");
    await odd.down();
    assert.equal(await host.run("ls -A /srv/odd"), "mine\n");
    assert.equal(await exists(host, "/hit"), false);
  });

  test("a host whose /bin/sh is bash, and a service with its own PATH and UID, work the same", async () => {
    const other = await startHost({ name: "bash" });
    try {
      await other.run("ln -sf bash /bin/sh");
      const env = `PATH=/nowhere\nUID=7\nA=${"a".repeat(100_000)}\nB=${"é".repeat(50_000)}\n`;
      const check = '[ "$PATH" = /nowhere ] && [ ${#A} = 100000 ]';
      const service = plannedService("own", [other], { env, beforeRestart: check, probe: commandProbe(check) });
      const own = new Deployed();
      await own.up(service);
      assert.deepEqual(await own.refresh(service), {});
      await own.down();
      assert.equal(await exists(other, "/etc/own"), false);
    } finally {
      await other.stop();
    }
  });

  test("what a probe, a migration or the journal prints is masked", async () => {
    const url = "postgres://app:in-a-url@db/app";
    const secrets = concatText(['A="', secretText('quo\\"ted-one'), '"\nB=', secretText(url), "\n"]);
    const leak = 'echo "$A" "$B" in-a-$(echo url) "$(printf %s "$A" | base64)"; echo "\\033[2Jdone"; exit 1';
    await host.write("/usr/bin/leak", `#!/bin/sh\n${leak}\n`, "0755");
    for (const options of [
      { probe: commandProbe(leak) },
      { beforeRestart: leak },
      { start: "/usr/bin/leak", probe: null },
    ]) {
      const leaky = new Deployed();
      const error = await leaky.up(plannedService("leaky", [host], { secrets, ...options })).catch((thrown) => thrown);
      assert.match(error.message, /\[secret\] \[secret\] \[secret\] \[secret\]\n.*\[2Jdone/);
      assert.doesNotMatch(JSON.stringify([error.message, leaky.state, leaky.last]), /ted-one|in-a-url|\\u001b/);
      await leaky.down();
    }
  });

  test("no secret is on a command line, here or on the host", async () => {
    const token = `canary-${process.pid}`;
    await host.run(`for name in base64 install timeout flock systemctl sync mv cat curl; do
      printf '#!/bin/sh\\necho "$0 $*" >>/tmp/commands\\nexec /usr/bin/%s "$@"\\n' $name >/usr/local/bin/$name
      chmod +x /usr/local/bin/$name; done`);
    const command = concatText(["ps axww >>/tmp/commands # ", secretText(token)]);
    const secrets = concatText(["T=", secretText(token), "\n"]);
    await new Deployed().up(
      plannedService("quiet", [host], { secrets, beforeRestart: command, probe: commandProbe(command) }),
    );
    const timing = { tries: 1, intervalSeconds: 1, timeoutSeconds: 30 };
    const probe = { type: "http", host: "127.0.0.1", port: 9, path: secretText(`/${token}`), ...timing };
    await assert.rejects(new Deployed().up(plannedService("quiet", [host], { secrets, probe })), /probe failed/);

    const here = (await exec("ps", ["-ww", "-o", "args", "--ppid", String(process.pid)])).stdout;
    const commands = here + (await host.run("cat /tmp/commands"));
    assert.match(commands, /ssh -p.*bin\/install.*SPECWAVE_COMMAND.*bin\/curl/s);
    for (const form of [token, btoa(secrets.text)]) assert.equal(commands.includes(form), false);
  });
});
