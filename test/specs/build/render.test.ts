import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { specwave, writeFiles } from "../../support/project.ts";
import { project, readTree, spec, stackWith, vault } from "./support.ts";

const FILES = {
  "stacks/prod.yml": `${stackWith()}releases:\n  db@data: { chart: { name: ./chart }, values: [db.yml], stores: [shared.yml] }\n`,
  "chart/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
  "db.yml": "size: 1\n",
  "shared.yml": "zone: a\n",
  "inventory/hosts": "[web]\nweb1\n",
  "inventory/group_vars/all.yml": `pw: ${vault("hunter2")}`,
  "specs/api.yml": spec("secrets: PW={{ pw }}\nfiles: { /etc/api/rules: { content: none } }"),
  "specs/idle.yml": "service: { group: nowhere }",
};

const render = (root, ...args) => specwave(root, ["render", "--out", "out", ...args]);

test("render writes services' files and releases' sources, for their owner alone", async () => {
  const root = project(FILES);
  const { code, stdout, stderr } = await render(root);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /Not in this stack.*: idle\./);
  const files = readTree(join(root, "out"));
  assert.deepEqual(Object.keys(files), [
    "api/web1/api.service",
    "api/web1/environment",
    "api/web1/files/etc/api/rules",
    "api/web1/secrets",
    "db@data/stores/00-shared.yml",
    "db@data/values/00-db.yml",
  ]);
  assert.equal(files["api/web1/secrets"], "PW=hunter2");
  for (const name of Object.keys(files)) assert.equal(statSync(join(root, "out", name)).mode & 0o777, 0o600);
});

test("render replaces its own files, closes them, and removes nothing", async () => {
  const root = project({
    ...FILES,
    "out/api/web1/secrets": "old",
    "out/api/web9/environment": "gone",
    "out/notes": "mine",
  });
  const { stderr } = await render(root);
  const files = readTree(join(root, "out"));
  assert.deepEqual(
    [files["api/web1/secrets"], files["api/web9/environment"], files.notes],
    ["PW=hunter2", "gone", "mine"],
  );
  assert.equal(statSync(join(root, "out/api/web1/secrets")).mode & 0o777, 0o600);
  assert.match(stderr, /did not write: api\/web9, notes/);
});

test("when one spec fails nothing is written, but the others can be rendered by name", async () => {
  const root = project({ ...FILES, "specs/bad.yml": spec("environments: '{{ nope }}'") });
  const failed = await render(root);
  assert.deepEqual([failed.code, existsSync(join(root, "out"))], [1, false]);
  assert.match(failed.stderr, /^error: specs\/bad\.yml:3/);
  assert.equal((await render(root, "api")).code, 0);
});

test("a file in the way of a folder stops render before it changes anything", async () => {
  const root = project(FILES);
  writeFiles(root, { "out/db@data": "mine" });
  const { code, stderr } = await render(root);
  assert.deepEqual([code, readTree(join(root, "out"))], [1, { "db@data": "mine" }]);
  assert.match(stderr, /out\/db@data is in the way/);
});

test("a thousand hosts each list every peer's address", async () => {
  const addresses = Array.from({ length: 1000 }, (_, index) => `127.0.${Math.floor(index / 250)}.${(index % 250) + 1}`);
  const peers = "{% for peer in groups.web %}{{ hostvars[peer].address }},{% endfor %}";
  const root = project({
    "inventory/hosts": `[web]\n${addresses.map((address, index) => `web${index} ip=${address}\n`).join("")}`,
    "inventory/group_vars/all.yml": 'address: "{{ ip }}:7000"\n',
    "specs/api.yml": spec(`environments: "PEERS=${peers}"`),
  });
  const { code, stderr } = await render(root);
  assert.equal(code, 0, stderr);
  const environments = Object.entries(readTree(join(root, "out"))).filter(([path]) => path.endsWith("/environment"));
  const expected = `PEERS=${addresses.map((address) => `${address}:7000,`).join("")}`;
  assert.equal(environments.filter(([, text]) => text.trim() === expected).length, 1000);
});
