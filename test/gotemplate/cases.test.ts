import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { renderGoTemplate, SpecwaveError } from "../../src/gotemplate/index.ts";
import { readCases } from "../support/jsonl.ts";
import { tempProject } from "../support/project.ts";

const empty = tempProject();

/** The differences that docs/sources.md lists, with what specwave prints instead. */
const KNOWN_DIFFERENCES = {
  "differs-01": "'a b' '1'",
  "differs-02": String.raw`"\"a\\Lb\"\n"`,
  "differs-03": '"\\uFEFFa"\n',
  "differs-04": "[]",
  "differs-05": "a,b\r\n",
  "differs-06": "v1.2.4",
  "differs-07": "2.0",
};

for (const file of ["cases", "doubtful"]) {
  describe(`renders as gomplate does: ${file}.jsonl`, () => {
    for (const { id, template, env, files, expect } of readCases(`gotemplate/${file}.jsonl`)) {
      test(id, async () => {
        const options = { baseDir: files ? tempProject(files) : empty, env: { TZ: "UTC", ...env } };
        const rendering = renderGoTemplate(template, options);
        if (/\b(cue|toCUE)\b/.test(template)) await assert.rejects(rendering, /specwave has no CUE/);
        else if (id in KNOWN_DIFFERENCES) assert.equal(await rendering, KNOWN_DIFFERENCES[id]);
        else if (expect.error) await assert.rejects(rendering, SpecwaveError);
        else assert.equal(await rendering, expect.output);
      });
    }
  });
}
