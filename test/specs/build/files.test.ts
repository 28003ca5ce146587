import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { maskText } from "../../../src/core/secret.ts";
import { tempProject } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";
import { fileOf, hostOf, planOf, refusalOf, spec, stackWith, textOf, vault } from "./support.ts";

const FULL_SPEC = `description: "100% up\\nUser=root \\\\"
security: { owner: app }
secrets: A=1
limits: { mem: 500M, no_file: "{{ '5_000' }}", nproc: unlimited, nice: -5, allowed_cpus: 0-3 }
capabilities: [cap_net_bind_service]
exec:
  start: [/bin/echo, "a b", "$HOME 5%", "x\\"\\ny", 7, ";"]
  stop: /bin/kill -s SIGINT $MAINPID
  reload: "/bin/date +%s\\nUser=root"`;

test("the built-in unit of a bare spec has stable bytes", async () => {
  const host = await hostOf("");
  assert.equal(
    textOf(host, "unit"),
    `[Unit]
Description=api
Wants=network-online.target
After=network-online.target

[Service]
Type=exec
User=api
Group=api
EnvironmentFile=/etc/api/environment
ExecStart=/usr/bin/api
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
`,
  );
  assert.deepEqual([host.account, host.unit, host.packages], [{ user: "api", group: "api" }, "api.service", []]);
});

test("each field reaches the unit, and no text can add a directive", async () => {
  const lines = textOf(await hostOf(FULL_SPEC), "unit").split("\n");
  assert.equal(lines[1], "Description=100%% up User=root \\ ");
  assert.deepEqual(lines.slice(7, -4), [
    "User=app",
    "Group=app",
    "EnvironmentFile=/etc/api/environment",
    "EnvironmentFile=/etc/api/secrets",
    'ExecStart=/bin/echo "a b" "$$HOME 5%%" "x\\"\\x0ay" 7 ";"',
    "ExecReload=/bin/date +%%s User=root",
    "ExecStop=/bin/kill -s SIGINT $MAINPID",
    "Restart=always",
    "RestartSec=2",
    "MemoryMax=500M",
    "LimitNOFILE=5000",
    "LimitNPROC=infinity",
    "Nice=-5",
    "AllowedCPUs=0-3",
    "AmbientCapabilities=CAP_NET_BIND_SERVICE",
  ]);
});

test("systemd finds no fault in the built-in unit", requires("systemd-analyze"), async () => {
  const folder = tempProject({ "api.service": textOf(await hostOf(FULL_SPEC), "unit") });
  const { code, stderr } = await exec(findTool("systemd-analyze"), [
    "verify",
    "--recursive-errors=no",
    join(folder, "api.service"),
  ]);
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
});

test("a text environment is kept byte for byte, after its resources' lines", async () => {
  const host = await hostOf("resources: [db, cache]\nenvironments: |\n  A=$B  'x'{{ '\\n' }}# {{ service.name }}", {
    "inventory/group_vars/all.yml": "service_resources: { db: 'DB={{ service.name }}', cache: \"CACHE=1\\n\" }",
  });
  assert.equal(textOf(host, "environment"), "DB=api\nCACHE=1\nA=$B  'x'\n# api\n");
});

test("a map environment is quoted for systemd", async () => {
  const host = await hostOf(
    'environments: { A: "q\\"b\\\\s\\n$x %y `z` é", B: 1.0, C: true, D: null, E: !unsafe "{{ raw }}" }',
  );
  assert.equal(textOf(host, "environment"), 'A="q\\"b\\\\s\n$x %y `z` é"\nB="1.0"\nC="true"\nD=""\nE="{{ raw }}"\n');
});

test("a map that one expression gives is quoted too, under both releases", async () => {
  for (const release of ["2.16", "2.20"]) {
    const host = await hostOf("environments: \"{{ settings | combine({'C': 3}) }}\"", {
      "stacks/prod.yml": stackWith(`ansible: "${release}"`),
      "inventory/group_vars/all.yml": `settings: { A: a b, B: ${vault("hunter2")} }`,
    });
    assert.equal(textOf(host, "environment"), 'A="a b"\nB="hunter2"\nC="3"\n');
    assert.doesNotMatch(maskText(fileOf(host, "environment").content), /hunter2/);
  }
});

test("an unquoted version, label or value stays as it was typed", async () => {
  const { units } = await planOf({
    "specs/api.yml": spec(
      "version: 1.10\nlabels: { v: 1.10 }\nenvironments: { A: 0755, B: no, C: 22:22, D: 2024-01-02, E: 5_000 }",
    ),
  });
  const [{ labels, hosts }] = units;
  assert.deepEqual([labels, hosts[0].packages], [{ v: "1.10" }, [{ name: "api", version: "1.10" }]]);
  assert.equal(textOf(hosts[0], "environment"), 'A="0755"\nB="no"\nC="22:22"\nD="2024-01-02"\nE="5000"\n');
});

test("a user's template gets the service as written", async () => {
  const host = await hostOf("environments: { A: 1 }\nresources: [db]", {
    "stacks/prod.yml": stackWith("templates: { environment: e.j2, unit: u.j2 }"),
    "e.j2": "{{ service.environments }} {{ service.resources }}\n",
    "u.j2": "[Service]\nExecStart=/opt/{{ service.name }} %i\n",
  });
  assert.equal(textOf(host, "environment"), "{'A': 1} ['db']\n");
  assert.equal(textOf(host, "unit"), "[Service]\nExecStart=/opt/api %i\n");
});

test("what is made from a secret is marked, and so is every value in secrets", async () => {
  const host = await hostOf(
    'environments: |\n  URL=db://u:{{ pw }}@h\n  OPEN=1\nsecrets: |\n  # old: abc\n  LITERAL=abc\n  PEM="a\n  b=c"\n  Zm9v==\nexec: { start: "/bin/x {{ pw }}" }',
    { "inventory/group_vars/all.yml": `pw: ${vault("hunter2")}` },
  );
  assert.equal(maskText(fileOf(host, "environment").content), "URL=db://u:[secret]@h\nOPEN=1\n");
  assert.equal(maskText(fileOf(host, "secrets").content), "[secret]\nLITERAL=[secret]\nPEM=[secret]\n[secret]\n");
  assert.match(maskText(fileOf(host, "unit").content), /^ExecStart=\/bin\/x \[secret\]$/m);
  assert.deepEqual(
    host.files.map(({ mode, owner, group }) => `${mode} ${owner}:${group}`),
    ["0640 root:api", "0640 root:api", "0640 root:root"],
  );
});

test("files go to the service's hosts or to another group, closed to others when they hold a secret", async () => {
  const { units } = await planOf({
    "inventory/group_vars/all.yml": `pw: ${vault("hunter2")}`,
    "t/open.j2": "{{ inventory_hostname }}\n",
    "specs/api.yml": spec(`files:
  /etc/api/open: { src: t/open.j2 }
  /etc/api/raw: { src: t/open.j2, template: false, mode: 0755, owner: app }
  /etc/api/key: { content: "{{ pw }}" }
  "/etc/targets/{{ service.name }}.json": { src: t/open.j2, hosts: monitoring, mode: "640" }`),
  });
  const describe = ({ path, content, mode, owner, group }) => `${path} ${mode} ${owner}:${group} ${content.text}`;
  const [web1, , mon1] = units[0].hosts;
  assert.deepEqual(web1.files.slice(2).map(describe), [
    "/etc/api/open 0644 root:root web1\n",
    "/etc/api/raw 0755 app:root {{ inventory_hostname }}\n",
    "/etc/api/key 0640 root:api hunter2",
  ]);
  assert.deepEqual(mon1.files.map(describe), ["/etc/targets/api.json 0640 root:root mon1\n"]);
  assert.deepEqual([mon1.name, mon1.unit, mon1.account, mon1.packages], ["mon1", undefined, undefined, []]);
});

test("a cli has files and packages, and neither a unit nor an account", async () => {
  const host = await hostOf("cli: true\nversion: '{{ 1 + 1 }}.0-1'\nrequired_packages: \"{{ ['g++', 'jq=1.6'] }}\"");
  assert.deepEqual(host.packages, [{ name: "g++" }, { name: "jq", version: "1.6" }, { name: "api", version: "2.0-1" }]);
  assert.deepEqual([host.unit, host.account, host.files.map(({ mode }) => mode)], [undefined, undefined, ["0644"]]);
});

test("a probe has defaults, and takes numbers from Jinja under both releases", async () => {
  for (const release of ["2.16", "2.20"]) {
    const host = await hostOf(
      "ports: { http: 80 }\ndeploy: { probe: { port: '{{ service.ports.http }}', tries: 3 } }",
      {
        "stacks/prod.yml": stackWith(`ansible: "${release}"`),
      },
    );
    const path = { text: "/", secrets: [] };
    assert.deepEqual(host.probe, {
      type: "http",
      host: "127.0.0.1",
      port: 80,
      path,
      tries: 3,
      intervalSeconds: 5,
      timeoutSeconds: 5,
    });
  }
});

const REFUSED = {
  "name: ../etc": /"\.\.\/etc" is not a valid service name/,
  "name: root": /security\.owner must be set/,
  "security: { owner: '-o' }": /"-o" is not a valid user or group name/,
  'security: { group: "a\\nUser=root" }': /is not a valid user or group name/,
  "required_packages: ['a; reboot']": /is not a valid package name/,
  "required_packages: [--purge]": /is not a valid package name/,
  "required_packages: [sshd-]": /is not a valid package name/,
  "version: '$(id)'": /is not a valid package version/,
  "version: '{{ pw }}'": /version is made from a secret/,
  "capabilities: ['CAP_X User=root']": /is not a valid capability/,
  "files: { /etc/../root/x: { content: x } }": /is not a valid path/,
  "files: { etc/x: { content: x } }": /is not a valid path/,
  "files: { '/etc/$(id)': { content: x } }": /is not a valid path/,
  "files: { /etc/api/environment: { content: x } }": /clashes with \/etc\/api\/environment/,
  "files: { /etc/x: { content: x, mode: 644 } }": /may be read as decimal/,
  "files: { /etc/x: {} }": /needs either src or content/,
  "files: { /etc/x: { src: gone.j2 } }": /cannot read gone\.j2/,
  "exec: { start: '/bin/x \\' }": /exec\.start ends in a backslash/,
  "exec: { start: '/bin/x \"a' }": /exec\.start has a quote that is not closed/,
  "exec: { start: [+/bin/x] }": /must be a program's path or name/,
  "limits: { mem: lots }": /limits\.mem must be a size/,
  "environments: { 1A: x }": /is not a valid name for an environment variable/,
  'environments: { A: "a\\0b" }': /environments\.A holds a NUL/,
  "environments: { A: [1] }": /environments\.A must be text/,
  "resources: [db]": /service_resources\.db is not defined/,
  "deploy: { serial: 0 }": /deploy\.serial must be a count from 1 up/,
  "deploy: { probe: { type: tcp } }": /deploy\.probe\.port is missing/,
  "deploy: { probe: { type: tcp, port: 1, path: /x } }": /path has no use in a tcp probe/,
  "deploy: { probe: { port: 1, host: '-K/etc/x' } }": /is not a valid host name/,
  "deploy: { roles: [../x] }": /is not a valid role name/,
  "labels: { tier: 'a b' }": /this is not a label value/,
};

for (const [fields, reason] of Object.entries(REFUSED)) {
  test(`${fields} is refused with its place`, async () => {
    const message = await refusalOf(hostOf(fields, { "inventory/group_vars/all.yml": `pw: ${vault("hunter2")}` }));
    assert.match(message, reason);
    assert.match(message, /^specs\/api\.yml:[13]\b/);
    assert.doesNotMatch(message, /hunter2/);
  });
}
