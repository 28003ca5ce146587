import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createEngine, parseYaml, SpecwaveError } from "../../../src/ansible/index.ts";
import { readCases } from "../../support/jsonl.ts";
import { ROOT, tempProject } from "../../support/project.ts";

const EMPTY = tempProject();

function render({ template, vars, files }, ansible) {
  const baseDir = files ? tempProject(files) : EMPTY;
  try {
    return { output: createEngine({ ansible, baseDir }).render(template, parseYaml(vars)) };
  } catch (error) {
    // An error with a cause is a fault in our own code, not a diagnosis.
    if (!(error instanceof SpecwaveError) || error.cause) throw error.cause ?? error;
    return { error: error.message };
  }
}

/** Where a release fails, we fail too, or give what the other release does. */
function agrees({ expect }, ansible, got) {
  if ("output" in expect[ansible]) return got.output === expect[ansible].output;
  return "error" in got || Object.values(expect).some((other) => other.output === got.output);
}

for (const file of readdirSync(join(ROOT, "test/cases/templates")).filter((name) => name.endsWith(".jsonl"))) {
  for (const ansible of ["2.16", "2.20"]) {
    test(`every case of ${file} renders as ansible-core ${ansible} does`, () => {
      const cases = readCases(`templates/${file}`);
      const wrong = cases
        .map((each) => ({ each, got: render(each, ansible) }))
        .filter(({ each, got }) => !agrees(each, ansible, got))
        .map(({ each, got }) => ({ id: each.id, template: each.template, got, expected: each.expect[ansible] }));
      assert.ok(cases.length > 0);
      assert.deepEqual(wrong, []);
    });
  }
}
