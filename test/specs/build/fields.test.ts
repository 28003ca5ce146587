import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { sha256 } from "../../../src/core/hash.ts";
import { maskText } from "../../../src/core/secret.ts";
import { readPlan } from "../../../src/plan/saved.ts";
import { initRepository } from "../../support/git.ts";
import { specwave, writeFiles } from "../../support/project.ts";
import { fileOf, hostOf, planOf, project, refusalOf, spec, stackWith, textOf, vault } from "./support.ts";

const ELF = Buffer.from("7f454c46fffe0001", "hex");
const TGZ = gzipSync("only its first bytes are looked at");
const SUM = "a".repeat(64);

test("an artifact is known by its digest, and names what the unit starts", async () => {
  const host = await hostOf(`artifact: { src: "api-{{ 2 }}.tgz", version: 1.10, sha256: "sha256:${sha256(TGZ)}" }`, {
    "api-2.tgz": TGZ,
  });
  assert.deepEqual(host.artifact, {
    kind: "tar",
    name: "api",
    sha256: sha256(TGZ),
    size: TGZ.length,
    version: "1.10",
    strip: 0,
    keep: 3,
  });
  assert.match(textOf(host, "unit"), /^ExecStart=\/opt\/api\/current\/api$/m);
});

test("a url's password and query are secret, and its fragment may name its format", async () => {
  const host = await hostOf(`artifact: { url: "https://ci:hunter2@ci.invalid/get?sig=abcd#api.zip", sha256: ${SUM} }`);
  assert.deepEqual(
    [host.artifact.kind, maskText(host.sources[SUM].url)],
    ["zip", "https://[secret]@ci.invalid/get?[secret]#api.zip"],
  );
});

test("a checksum may be pasted as the tools print it", async () => {
  for (const pasted of [`${SUM}  api.tgz`, `${SUM} *api.tgz`, `SHA256 (api.tgz) = ${SUM}`, `SHA2-256(a)= ${SUM}`]) {
    const host = await hostOf(`artifact: { url: "https://ci.invalid/api.tgz", sha256: "${pasted}" }`);
    assert.equal(host.artifact.sha256, SUM);
  }
});

test("a directive replaces, repeats or drops a key, in the built-in unit and in a template", async () => {
  const unit = `unit:
  Unit: { After: [a.service, "{{ 'b' }}.service"], Wants: null }
  Service: { Restart: no, CPUQuota: 50%, ExecStartPre: "{{ ['/bin/a', '/bin/b'] }}" }
  Install: { Alias: other.service }`;
  const builtIn = textOf(await hostOf(unit), "unit");
  assert.match(builtIn, /^\[Unit\]\nDescription=api\nAfter=a.service\nAfter=b.service\n\n/);
  assert.match(builtIn, /\nRestart=no\nRestartSec=2\nCPUQuota=50%\nExecStartPre=\/bin\/a\nExecStartPre=\/bin\/b\n\n/);

  const files = {
    "stacks/prod.yml": stackWith("templates: { unit: stack.j2 }"),
    "stack.j2": "outranked",
    "own.j2": "[Service]\n# Restart=x \\\nExecStartPre=/bin/old \\\n  Restart=continued\nRestart=always",
  };
  assert.equal(
    textOf(await hostOf(`templates: { unit: own.j2 }\n${unit}`, files), "unit"),
    "[Service]\n# Restart=x \\\nExecStartPre=/bin/a\nExecStartPre=/bin/b\nRestart=no\nCPUQuota=50%\n\n" +
      "[Unit]\nAfter=a.service\nAfter=b.service\n\n[Install]\nAlias=other.service\n",
  );
});

test("a packaged unit gets a drop-in with only what the spec sets, and no account", async () => {
  const host = await hostOf("unit: packaged\npackage: nginx\nexec: { start: /usr/sbin/nginx -q }");
  assert.deepEqual([host.account, host.packages], [undefined, [{ name: "nginx" }]]);
  assert.equal(
    textOf(host, "/etc/systemd/system/api.service.d/specwave.conf"),
    "[Service]\nEnvironmentFile=/etc/api/environment\nExecStart=\nExecStart=/usr/sbin/nginx -q\n",
  );
});

test("a job is a unit that runs once, and a timer", async () => {
  const host = await hostOf('schedule: { calendar: "*-*-* 03:00", jitter: 10m, timeout: 1h, catch_up: true }');
  assert.match(
    textOf(host, "unit"),
    /Type=oneshot\n.*ExecStart=\/usr\/bin\/api\nTimeoutStartSec=1h\n\n\[Install\]\n$/s,
  );
  assert.equal(
    textOf(host, "/etc/systemd/system/api.timer"),
    "[Unit]\nDescription=Starts api\n\n[Timer]\nOnCalendar=*-*-* 03:00\nAccuracySec=1s\nRandomizedDelaySec=10m\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n",
  );
});

test("instances may come from a variable, differ by host, and keep their secrets", async () => {
  const { units } = await planOf({
    "specs/api.yml": spec(`instances: "{{ workers }}"
environments: { ID: "{{ instance.name }}", KEY: "{{ instance.key }}" }
secrets: { PORT: "{{ instance.port }}" }
deploy: { probe: { port: "{{ instance.port }}" } }`),
    "inventory/group_vars/web.yml": `workers: { a: { port: 81, key: ${vault("hunter2")} }, 2: { port: 82, key: open } }`,
    "inventory/host_vars/web2.yml": "workers: { a: { port: 91, key: open } }",
  });
  const [first, second] = units[0].hosts;
  const portsOf = ({ instances }) => instances.map(({ unit, probe }) => `${unit} ${probe.port}`);
  assert.deepEqual([portsOf(first), portsOf(second)], [["api@a.service 81", "api@2.service 82"], ["api@a.service 91"]]);
  assert.match(maskText(fileOf(first, "/etc/api/a/environment").content), /KEY="\[secret\]"/);
  assert.equal(textOf(first, "/etc/api/2/secrets"), 'PORT="82"\n');
});

for (const [fields, expected, files] of [
  [
    'instances: "{{ {pw: {} } }}"',
    /instances has names that are made from a secret/,
    { "inventory/group_vars/web.yml": `pw: ${vault("hunter2")}` },
  ],
  [
    'instances: "{{ tenants | from_yaml }}"',
    /instances has names that are made from a secret/,
    { "inventory/group_vars/web.yml": `tenants: ${vault("hunter2: {}")}` },
  ],
  ["artifact: { src: api.tgz }", /api.yml:3.*cannot read api.tgz: it does not exist/],
  ["artifact: { src: api.zip }", /api.zip, which is not a zip archive/, { "api.zip": "404: Not Found" }],
  ["artifact: { src: api.jar }", /api.jar, which is a web page/, { "api.jar": "\n<!DOCTYPE html><html>" }],
  [`artifact: { url: "https://ci:p@ss@ci.invalid/a", sha256: ${SUM} }`, /has an @ in its user or password/],
  ["artifact: { src: api }", /is a Git LFS pointer/, { api: "version https://git-lfs.github.com/spec/v1\n" }],
  [`artifact: { src: api.tgz, sha256: ${SUM} }`, /artifact.sha256 is not that of api.tgz/, { "api.tgz": TGZ }],
  ["artifact: { src: api, strip: 1 }", /strip is only for an archive/, { api: ELF }],
  ["artifact: { url: 'https://ci.invalid/a' }", /artifact.sha256 is missing/],
  [`artifact: { url: "file:///etc/shadow", sha256: ${SUM} }`, /must be an http or https address/],
  [
    "artifact: { src: api }\nfiles: { /opt/api/current/x: { content: x } }",
    /clashes with \/opt\/api\/current/,
    { api: ELF },
  ],
  [
    "files: { /etc/api/x: { content: x, on_change: reload } }",
    /on_change is reload, but the service's unit has no exec.reload/,
  ],
  ["directories: { /var/lib: {} }", /belongs to the system/],
  ["directories: { /srv/x/y: {} }\nfiles: { /srv/x: { content: x } }", /clashes with \/srv\/x\/y/],
  [
    "directories: { /srv/x: {} }",
    /both write \/srv\/x, with different permissions/,
    { "specs/b.yml": spec("directories: { /srv/x: {} }") },
  ],
  ['unit: { Service: { User: "api\\nExecStartPre=/bin/evil" } }', /must be one line/],
  ["unit: { Servce: {} }", /Servce.*Service/s],
  ["unit: { Timer: { WakeSystem: true } }", /unit.Timer has no use without `schedule`/],
  ["cli: true\nschedule: daily", /schedule has no use with `cli: true`/],
  ['schedule: "0 3 * * *"', /must be a calendar of systemd/],
  ["schedule: daily\ndeploy: { probe: { port: 1 } }", /deploy.probe has no use in a scheduled job/],
  ["instances: { ../a: {} }", /not a valid instance name/],
  ["instances: {}", /names no instance/],
  ["deploy: { drain: { run: x, host: lbs } }", /deploy.drain.host "lbs" matches no host/],
  ["deploy: { drain: { run: x, host: local } }", /deploy.drain has no `undrain`/],
  ["renamed_from: b", /names b, which is still in the stack/, { "specs/b.yml": spec() }],
  ["state: \"{{ 'off' }}\"", /state must be running or stopped/],
]) {
  test(`it refuses ${fields.replaceAll("\n", ", ")}`, async () => {
    assert.match(await refusalOf(hostOf(fields, files)), expected);
  });
}

test("render writes any bytes, and a saved plan carries them and goes stale with them", async () => {
  const root = project({
    "specs/api.yml": spec("files: { /opt/a: { src: a.bin, template: false } }\ninstances: { x: {} }"),
    "a.bin": ELF,
  });
  assert.equal((await specwave(root, ["render", "--out", "out"])).code, 0);
  assert.deepEqual(readFileSync(join(root, "out/api/web1/files/opt/a")), ELF);
  assert.match(readFileSync(join(root, "out/api/web1/api@x.service"), "utf8"), /=\/etc\/api\/x\/environment/);
  assert.equal((await specwave(root, ["build", "--output", "plan"])).code, 0);
  assert.deepEqual(readFileSync(join(root, "plan/artifacts", sha256(ELF))), ELF);
  writeFiles(root, { "a.bin": ELF.subarray(1) });
  await assert.rejects(readPlan(join(root, "plan"), { root }), /the plan is stale.*a\.bin/s);
});

test("render-check shows each field, counts only real restarts, and needs no built artifact", async () => {
  const fields = (n) => ({
    "specs/built.yml": spec("artifact: { src: dist/a.tgz }"),
    "specs/next.yml": spec(`artifact: { src: dist/b${n}.tgz }`),
    "specs/quiet.yml": spec(`exec: { reload: /bin/true }
files: { /etc/q: { content: "${n}", on_change: reload } }
directories: { /srv/q${n}: {} }
deploy: { drain: out${n}, check: check${n}, pause: ${n} }`),
    "specs/job.yml": spec(`schedule: { calendar: "0${n}:00", jitter: ${n}m, timeout: ${n}h, catch_up: ${n === 2} }`),
    "specs/pool.yml": spec(`instances: { i${n}: {} }
unit: { Service: { TimeoutStopSec: ${n} } }
package: pkg${n}
deploy: { undrain: in${n} }`),
    "specs/idle.yml": spec(`state: ${n === 1 ? "running" : "stopped"}`),
  });
  const root = initRepository(project({ ...fields(1), ".gitignore": "dist\n" }));
  writeFiles(root, { ...fields(2), "dist/a.tgz": TGZ });
  const { stdout, stderr } = await specwave(root, ["render-check", "--json"]);
  const results = JSON.parse(stdout || assert.fail(stderr)).results;
  assert.deepEqual(results.map(({ unit, verdict, restarts }) => `${unit} ${verdict} ${restarts}`).sort(), [
    "built IDENTICAL 0",
    "idle DIFF 0",
    "job DIFF 0",
    "next DIFF 2",
    "pool DIFF 2",
    "quiet DIFF 0",
  ]);
  const timer = ["OnCalendar=02:00", "RandomizedDelaySec=2m", "Sec=2h", "Persistent=true"];
  const pool = ["pool@i2", "TimeoutStopSec=2", "pkg2", "in2"];
  for (const text of ["dist/b2.tgz", "/srv/q2", "out2", "check2", "pause: 2", "stopped", ...timer, ...pool])
    assert.ok(stdout.includes(text), text);
});
