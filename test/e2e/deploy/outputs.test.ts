import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { writeFiles } from "../../support/project.ts";
import { needsCommandPlugin } from "../../support/pulumi.ts";
import { accessTo, FIRST_LINE, Program } from "./program.ts";
import { changedLines, needsCluster, useCluster } from "./project.ts";

const EXTRAS = {
  "chart/templates/extras.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  annotations: { checksum: {{ .Values.greeting | toString | sha256sum | trunc 8 | quote }} }
stringData: { token: {{ .Values.token | default "none" | quote }} }
{{- if eq (toString .Values.greeting) "db-1" }}
---
{ apiVersion: v1, kind: ServiceAccount, metadata: { name: first } }
{{- end }}
`,
};

describe("Outputs in and out", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  before(async () => {
    host = await startHost({ name: "web1" });
  });
  after(() => host?.stop());

  test("a preview survives an unknown Output, and results are unknown only if the unit changes", async () => {
    const body = (db, fields) => `const db = new Made("db", "${db}");
const api = new Release("api@NS", { chart, ${fields} });
export const results = { name: api.name, namespace: api.namespace, revision: api.revision, version: api.chartVersion };
new Made("reader", { name: api.name, revision: api.revision });
export const greeting = api.object("ConfigMap", "api").data.greeting;
export const token = api.object("Secret", "api").data.token;`;
    const program = await Program.create(cluster, body("db-1", 'sets: { tag: "v1", greeting: db.value }'), EXTRAS);
    await program.bare("up --yes --skip-preview");
    const results = { name: "api", namespace: "NS", revision: 1, version: "1.0.0" };
    assert.deepEqual(await program.outputs(""), { results, greeting: "db-1", token: "[secret]" });
    assert.doesNotMatch((await program.bare("preview --diff --expect-no-changes")).text, /unknown|output</);

    program.write(body("db-2", 'sets: { tag: "v2", greeting: db.value }'));
    const { text } = await program.bare("preview --diff");
    const lines = text.split("\n").filter((line) => /^[-+] {2}/.test(line));
    assert.deepEqual(
      lines.map((line) => line.replace(/\s+/g, " ").replace(/checksum: '?\w{8}'?/, "checksum: …")),
      [
        "- greeting: db-1",
        "+ greeting: [unknown]",
        "- - image: app:v1",
        "+ - image: app:v2",
        "- checksum: …",
        "+ checksum: [unknown]",
      ],
    );
    assert.match(text, /these may go, depending on those values: ServiceAccount\/NS\/first/);
    assert.match(text, /~ given: {\n *~ revision: 1 => (\[unknown\]|output<\w+>)\n *}/);
    assert.doesNotMatch(text, /kind: ServiceAccount|- +manifests/);

    program.write(body("5m", 'sets: { tag: "v3", greeting: "db-1" }, timeout: db.value'));
    const opaque = (await program.bare("preview --diff")).text;
    assert.match(
      opaque,
      /until other resources are deployed: timeout\n.*cannot be shown until then\n.*sets\.tag changes/,
    );
    assert.doesNotMatch(opaque, /kind: Deployment/);

    program.write(body("db-2", "sets: { greeting: db.value },\nhistoryLimt: 3, timeout: db.value"));
    await program.bareFails(
      "preview",
      new RegExp(`error: index.ts:${FIRST_LINE + 2}:1: unknown field "historyLimt".*\\n.*historyLimit`),
    );
    program.write(
      `${body("db-1", 'sets: { tag: "v1", greeting: db.value }')}\nexport const other = api.object("ConfigMap", "kube-root-ca.crt");`,
    );
    await program.bareFails("preview", /error: release api@NS: it owns no ConfigMap "kube-root-ca.crt"/);
  });

  test("a secret Output goes in any field, and reaches no diff, plan or state", async () => {
    const { privateKey, ...access } = accessTo(host);
    const body = (word) => `const hide = pulumi.secret;
new Release("api@NS", { chart, timeout: hide("150s"), namespace: { labels: { team: hide("label-${word}") } }, sets: { token: hide("set-${word}") } });
const worker = new Service("hidden", {
  hosts: { web1: { ...${JSON.stringify(access)}, address: hide("${access.address}"), privateKey: ${JSON.stringify(privateKey)} } },
  security: { owner: hide("owner-${word}") },
  exec: { start: "/bin/sleep infinity" },
  ports: { http: hide(48213) },
  environments: { PLAIN: "shown", PORT: "{{ service.ports.http }}" },
  secrets: { WRITTEN: "written-${word}" },
});
export const port = worker.ports.http;`;
    const program = await Program.create(cluster, body("canary"), EXTRAS);
    const experimental = { PULUMI_EXPERIMENTAL: "true" };
    const preview = await program.bare("preview --diff --save-plan plan.json", experimental);
    assert.match(preview.text, /^\+PLAIN="shown"\n\+PORT="\[secret \w+\]"$/m);

    program.write(body("canary").replace("set-canary", "other-canary"));
    const refused = await program.pulumi("up --yes --skip-preview --plan plan.json", experimental);
    assert.match(refused.text, /violates plan/);
    assert.deepEqual(await program.revisions(), []);
    await program.bare("destroy --yes --skip-preview");

    await program.write(body("canary")).bare("preview --save-plan plan.json", experimental);
    const update = await program.bare("up --yes --skip-preview --diff --plan plan.json", experimental);
    assert.equal(await host.run("systemctl show -p User --value hidden"), "owner-canary\n");
    assert.equal(
      (await cluster.api.call("GET", `/api/v1/namespaces/${program.namespace}`)).metadata.labels.team,
      "label-canary",
    );
    assert.deepEqual(await program.outputs(""), { port: "[secret]" });
    await program.bare("preview --expect-no-changes");

    program.write(body("canary2"));
    const [diff, bare, status] = [
      await program.ok("diff"),
      await program.bare("preview --diff"),
      await program.ok("status"),
    ];
    for (const { text } of [diff, bare]) assert.match(text, /- *User=\[secret \w+\]\n.*\n *\+ *User=\[secret \w+\]/);
    const plan = readFileSync(join(program.dir, "plan.json"), "utf8");
    const seen =
      [preview, refused, update, diff, bare, status].map(({ text }) => text).join("") + program.stored() + plan;
    assert.deepEqual(seen.match(/.{0,60}(-canary|\b48213\b)/g), null);
    assert.ok(!seen.includes(privateKey.split("\n")[2]));

    program.write(`new Release("api@NS", { chart, historyLimit: pulumi.secret("many-canary") });`);
    const { text } = await program.bareFails(
      "up --yes --skip-preview",
      /index.ts:\d+:\d+: releases\["api@NS"\].historyLimit must be a number/,
    );
    assert.doesNotMatch(text, /canary/);
    assert.deepEqual(await program.revisions(), ["api.v1"]);
  });

  test(
    "what a task prints of a secret Output is secret, and reaches no diff, plan or state",
    needsCommandPlugin(),
    async () => {
      const task = (name) =>
        `new Task("${name}", { run: 'echo "$A"', environment: { A: pulumi.secret("${name}-canary") } })`;
      const body = `export const printed = ${task("print")}.stdout;`;
      const program = await Program.create(cluster, body);
      const experimental = { PULUMI_EXPERIMENTAL: "true" };
      const preview = await program.bare("preview --diff --save-plan plan.json", experimental);
      const update = await program.bare("up --yes --skip-preview --diff --plan plan.json", experimental);
      assert.deepEqual(await program.outputs(""), { printed: "[secret]" });
      assert.equal((await program.outputs()).printed, "print-canary");
      await program.bare("preview --expect-no-changes");

      const diff = await program.write(body.replace("-canary", "-canary2")).ok("diff");
      assert.match(diff.text, /- *A=\[secret \w+\]\n *\+ *A=\[secret \w+\]/);
      const plan = readFileSync(join(program.dir, "plan.json"), "utf8");
      assert.doesNotMatch(preview.text + update.text + diff.text + plan + program.stored(), /-canary/);

      program.write(`${body}
const late = ${task("late")};
export const lost = new Task("after", { run: "echo done", needs: [late] }).stdout.apply(() => late.stdout);`);
      await program.bareFails("up --yes --skip-preview", /task late: its `stdout` is read too late to be kept/);
    },
  );

  test("a stack reads config and inputs, and only the units that read an input wait for it", async () => {
    const stack = `import { defineStack } from "specwave";
export default defineStack(({ config, inputs }) => ({
  defaults: { chart: { name: "./chart" } },
  releases: {
    "api@NS": { sets: { greeting: \`db://\${inputs.db}/main\`, tag: config.require("tag"), token: config.requireSecret("token") } },
    "free@NS": {},
  },
  services: {
    hosts: { web1: ${JSON.stringify(accessTo(host))} },
    vars: [{ values: { db: inputs.db } }],
    defaults: { cli: true },
    specs: [
      { name: "reader", environments: { DB: "{{ db | default('none') }}" } },
      { name: "other", ports: { http: 81 } },
    ],
  },
}));`;
    const body = `const db = new Made("db", "db{#1");
const platform = new Platform("platform", undefined, { inputs: { db: db.value } });
await new Promise((resolve) => setTimeout(resolve, 50));
new Release("last@NS", { chart, needs: [platform.release("api@NS")], sets: { greeting: platform.service("other").ports.http } });
export const hosts = platform.service("reader").hosts;`;
    const program = await Program.create(cluster, body, EXTRAS);
    writeFiles(program.dir, { "stacks/dev.ts": stack.replaceAll("@NS", `@${program.namespace}`) });
    await program.bare("config set-all --plaintext tag=1.10 --secret token=config-canary");
    assert.match((await program.ok("graph")).stdout, /api@/);

    const first = await program.ok("diff --include-needs --json");
    const waiting = JSON.parse(program.plain(first.stdout)).changes.filter(({ reasons }) => /not known/.test(reasons));
    assert.deepEqual(waiting.map(({ unit }) => unit).sort(), ["release:api@NS", "service:reader"]);
    assert.match(first.text, /greeting: db:\/\/\[unknown\]\/main/);
    await program.ok("up --yes free other");
    assert.deepEqual(await program.revisions(), ["free.v1"]);

    await program.bare("up --yes --skip-preview");
    assert.deepEqual(await program.revisions(), ["api.v1", "free.v1", "last.v1"]);
    assert.equal((await program.configMap("api")).data.greeting, "db://db{#1/main");
    assert.equal((await program.configMap("last")).data.greeting, "81");
    assert.equal(await host.run("cat /etc/reader/environment"), 'DB="db{#1"\n');
    assert.deepEqual(await program.outputs(), { hosts: ["web1"] });

    await program.bare("config set tag 1.20");
    const diff = await program.ok("diff");
    assert.deepEqual(changedLines(diff.stdout), ["- - image: app:1.10", "+ - image: app:1.20"]);
    assert.doesNotMatch(first.text + diff.text + program.stored(), /config-canary/);
    await program.fails("build", /this stack reads inputs.db, which only a Pulumi program can give/);
  });
});
