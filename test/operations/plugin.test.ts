import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { tryAddPlugin } from "../../src/operations/init/plugin.ts";
import { tempProject } from "../support/project.ts";

const ENTRY = "- { name: specwave, path: node_modules/specwave/bin }";

function add(text) {
  const root = tempProject({ "Pulumi.yaml": text });
  return tryAddPlugin(root, join(root, "Pulumi.yaml"));
}

test("the plugin's entry joins Pulumi.yaml however it was written, and all else stays", () => {
  assert.equal(add("name: a # mine"), `name: a # mine\nplugins:\n  providers:\n    ${ENTRY}\n`);
  assert.equal(add("\ufeffname: a\r\n"), `\ufeffname: a\r\nplugins:\r\n  providers:\r\n    ${ENTRY}\r\n`);
  assert.equal(
    add("plugins:\n  providers:\n  # ours\n  - name: own\n    path: bin\nname: a\n"),
    `plugins:\n  providers:\n  ${ENTRY}\n  # ours\n  - name: own\n    path: bin\nname: a\n`,
  );
  assert.equal(add("plugins:\n    analyzers: []\n"), `plugins:\n    providers:\n      ${ENTRY}\n    analyzers: []\n`);
  assert.equal(add(`plugins:\n  providers:\n    ${ENTRY}\n`), undefined);
  assert.throws(
    () => add('{ "name": "a" }'),
    /add \{ name: specwave, path: node_modules\/specwave\/bin \} to plugins.providers/,
  );
});
