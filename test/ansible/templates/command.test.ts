import assert from "node:assert/strict";
import { test } from "node:test";
import { encryptVault } from "../../../src/ansible/index.ts";
import { specwave, tempProject } from "../../support/project.ts";

const vault = encryptVault(Buffer.from("s3cret"), Buffer.from("pw")).trimEnd().replaceAll("\n", "\n  ");
const dir = tempProject({
  "ansible.cfg": "[defaults]\nansible_managed = Hands off\nfact_caching = jsonfile\nfact_caching_connection = facts\n",
  "facts/web1": '{"ansible_memtotal_mb": 2048}',
  "inventory/hosts": "[web]\nweb1 port=80\nweb2 port=81\n",
  "inventory/group_vars/web.yml": `token: !vault |\n  ${vault}\n`,
  "vars.yml": 'n: 1\nsum: "{{ n + 1 }}"\n',
  password: "pw\n",
  "roles/app/templates/app.j2":
    "# {{ ansible_managed }}\n{% include 'part.j2' %} {{ token }} {{ ansible_memtotal_mb }}\n",
  "roles/app/templates/part.j2": "{{ port }} {{ hostvars.web2.port }}",
  "sum.j2": "{{ sum * 2 }}.",
  "pipe.j2": "{{ lookup('pipe', 'echo hi') }}",
});
const template = (...args) => specwave(dir, ["template", ...args]);
const APP = ["roles/app/templates/app.j2", "-i", "inventory", "--vault-password-file", "password"];

test("template prints a file for a host, with its vault values and cached facts", async () => {
  const { code, stdout } = await template(...APP, "--host", "web1");
  assert.deepEqual({ code, stdout }, { code: 0, stdout: "# Hands off\n80 81 s3cret 2048\n" });
});

test("template needs no inventory, and follows the chosen release", async () => {
  assert.equal((await template("sum.j2", "-e", "@vars.yml")).stdout, "4.");
  assert.equal((await template("sum.j2", "-e", "@vars.yml", "--ansible", "2.16")).stdout, "22.");
});

test("template runs a command only when that is allowed", async () => {
  assert.match((await template("pipe.j2")).stderr, /not allowed/);
  assert.equal((await template("pipe.j2", "--allow-lookup", "pipe")).stdout, "hi");
});

test("template fails with a place, a hint and no output", async () => {
  const { code, stdout, stderr } = await template(...APP, "--host", "web2");
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
  assert.match(stderr, /app\.j2:2:\d+: 'ansible_memtotal_mb' is undefined.*for host web2.*fact_caching/s);
  assert.match((await template(...APP, "--host", "wbe1")).stderr, /no host.*wbe1.*web1/s);
  assert.match((await template("gone.j2")).stderr, /cannot read gone\.j2/);
});

test("template follows ansible.cfg on the do extension, and refuses jinja2_native under 2.16", async () => {
  const project = tempProject({
    "ansible.cfg": "[defaults]\njinja2_extensions = jinja2.ext.do\njinja2_native = true\n",
    "t.j2": "{% set l = [] %}{% do l.append(1) %}{{ l }}.",
  });
  assert.equal((await specwave(project, ["template", "t.j2"])).stdout, "[1].");
  assert.match((await specwave(project, ["template", "t.j2", "--ansible", "2.16"])).stderr, /jinja2_native/);
});
